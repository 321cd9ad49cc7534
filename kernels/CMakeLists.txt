file(GLOB_RECURSE kernel_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cl)
list(APPEND kernel_files collatz/cl/layout.h nn/cl/arguments.h)

add_folder_library(burro_kernels)
embed_files(burro_kernels kernels/device/embedded_source.h burro::embedded_source ${CMAKE_CURRENT_SOURCE_DIR}
            ${kernel_files})

# A lane kernel joins one of two lists, and so is compiled for the twin and the CPU engine, by the word that declares it.
foreach(family Scalar Vector)
  string(TOUPPER ${family}_KERNEL word)
  set(takes_vectors false)
  if(family STREQUAL Vector)
    set(takes_vectors true)
  endif()
  set(includes "")
  set(entries "")
  foreach(file IN LISTS kernel_files)
    file(STRINGS ${file} declarations REGEX "^${word} void ")
    if(declarations)
      string(APPEND includes "#include \"kernels/${file}\"\n")
    endif()
    foreach(declaration IN LISTS declarations)
      string(REGEX MATCH "void ([a-z_0-9]+).Launch launch, ([A-Za-z]+) " signature "${declaration}")
      string(APPEND entries "LaneLoop<LANES, ${CMAKE_MATCH_1}>::described(\"${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_2}\", "
                            "\"${file}\", ${takes_vectors}),\n")
    endforeach()
  endforeach()
  string(TOLOWER ${family}_kernels.inc list_file)
  file(CONFIGURE OUTPUT ${list_file} CONTENT "${includes}constexpr std::array k${family}Kernels{\n${entries}};\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
target_include_directories(burro_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# These define OpenCL's keywords away.
set_property(SOURCE nn/twin/lane_kernels.cpp nn/twin/twin_product.cpp nn/device/operations_trial.cpp
             collatz/cpu/whole_paths.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(burro_kernels PUBLIC burro_support OpenCL::OpenCL)
target_compile_definitions(burro_kernels PUBLIC CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
                                                CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)

# The CPU engine's kernels are compiled once for each instruction set. cpu/processor.cpp asks for the same features.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(instruction_sets Neon)
else()
  set(instruction_sets Sse2 Avx2 Avx512)
  set(Avx2_options -mavx2 -mfma -mbmi2)
  set(Avx512_options ${Avx2_options} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
endif()
file(GLOB_RECURSE simd_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_simd.cpp)
set_property(SOURCE ${simd_sources} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# Most of their text is OpenCL C, which converts numbers silently and has pragmas of its own.
set_property(SOURCE ${simd_sources} collatz/cpu/whole_paths.cpp PROPERTY COMPILE_OPTIONS -O3 -Wno-conversion -Wno-narrowing
             -Wno-sign-compare -Wno-shadow -Wno-unknown-pragmas -Wno-unused-parameter -Wno-unused-function)
foreach(set IN LISTS instruction_sets)
  add_library(burro_simd_${set} OBJECT ${simd_sources})
  target_include_directories(burro_simd_${set} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(burro_simd_${set} PRIVATE BURRO_INSTRUCTION_SET=k${set})
  target_compile_options(burro_simd_${set} PRIVATE ${${set}_options})
  target_sources(burro_kernels PRIVATE $<TARGET_OBJECTS:burro_simd_${set}>)
endforeach()
