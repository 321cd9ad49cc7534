cmake_minimum_required(VERSION 3.22)
project(Burro VERSION 0.1.0 DESCRIPTION "A BOINC worker for OpenCL devices" LANGUAGES CXX)

option(BURRO_TESTS "Build the tests and benchmarks" ON)
option(BURRO_WARNINGS_AS_ERRORS "Stop the build at the first warning" OFF)
# A compiler cache does best with small pieces.
include(CMakeDependentOption)
cmake_dependent_option(BURRO_UNITY "Compile the files of a library as one" ON "NOT CMAKE_CXX_COMPILER_LAUNCHER" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(BURRO_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # in large files, GCC 12 sees overlaps in `"text" + string` that cannot happen
endif()
if(BURRO_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
# Results rely on each float operation being rounded as it is written.
add_compile_options(-ffp-contract=off)
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Libraries.cmake)
include(cmake/Sources.cmake)

add_subdirectory(support)
add_subdirectory(checkpoint)
add_subdirectory(kernels)
add_subdirectory(nn)
add_subdirectory(workunits)
add_subdirectory(worker)
add_subdirectory(tools)
add_subdirectory(server)
add_subdirectory(cli)

if(BURRO_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()

include(cmake/Packaging.cmake)
include(cmake/Unity.cmake)
include(cmake/Tidy.cmake)
