# The libraries of a portable `burro`, which links nothing dynamically but the system's C library. They get the target
# names of Dependencies.cmake. Those that are only headers come from this machine's Debian packages, and the others are
# compiled from Debian's sources, which `./dev package` unpacks into BURRO_LIBRARY_SOURCES.
enable_language(C)
find_package(Threads REQUIRED)
add_compile_definitions(BURRO_PORTABLE FMT_HEADER_ONLY "SPDLOG_EOL=\"\\n\"")
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)
if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
  # GCC spills AVX registers with aligned moves, but Windows aligns the stack to only 16 bytes.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move> $<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
  add_link_options(-static -Wl,--stack,8388608)  # as deep as Linux's
else()
  add_link_options(-static-libstdc++ -static-libgcc -pthread -lrt)
endif()

# Links, so that the compiler does not see this machine's C library beside them.
set(headers ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers})
foreach(folder boost CL CLI eigen3/Eigen fmt nlohmann protozero spdlog stb)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK /usr/include/${folder} ${headers}/${name} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${headers})
foreach(name Boost::headers CLI11::CLI11 Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json OpenCL::OpenCL spdlog::spdlog)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
endforeach()

# See kernels/opencl/late_binding.h.
file(STRINGS /usr/include/CL/cl.h declarations REGEX "^ *cl[A-Z][A-Za-z0-9]*\\(")
string(REGEX MATCHALL "cl[A-Z][A-Za-z0-9]*" functions "${declarations}")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE ".+" "#define \\0 burro::opencl::LateBound<decltype(::\\0), \"\\0\">::call\n")
string(JOIN "" functions ${functions})
file(CONFIGURE OUTPUT ${headers}/late_opencl.inc CONTENT "${functions}")

set(licences "")
foreach(package libboost-dev libcli11-dev libeigen3-dev libfmt-dev libprotozero-dev libspdlog-dev libstb-dev nlohmann-json3-dev opencl-clhpp-headers)
  list(APPEND licences ${package}=/usr/share/doc/${package}/copyright)
endforeach()

# A static library from Debian's source of a package. `sources` and `includes` are patterns within its folder.
function(add_source_library package name sources includes)
  file(GLOB folder ${BURRO_LIBRARY_SOURCES}/${package}-*/debian)
  cmake_path(GET folder PARENT_PATH folder)
  list(TRANSFORM sources PREPEND ${folder}/)
  list(TRANSFORM includes PREPEND ${folder}/)
  file(GLOB sources ${sources})
  add_library(their_${package} STATIC ${sources})
  target_include_directories(their_${package} SYSTEM PUBLIC ${includes})
  target_compile_options(their_${package} PRIVATE -w $<$<COMPILE_LANGUAGE:C>:-std=gnu11>)
  add_library(${name} ALIAS their_${package})
  set(licences ${licences} ${package}=${folder}/debian/copyright PARENT_SCOPE)
endfunction()

add_source_library(zlib ZLIB::ZLIB *.c .)
target_compile_definitions(their_zlib PRIVATE HAVE_UNISTD_H _LARGEFILE64_SOURCE)
add_source_library(libcsv Csv::csv libcsv.c .)
add_source_library(pugixml pugixml src/pugixml.cpp src)
add_source_library(utf8proc PkgConfig::Unicode utf8proc.c .)
target_compile_definitions(their_utf8proc PUBLIC UTF8PROC_STATIC)
add_source_library(nettle PkgConfig::Nettle "sha256.c;sha256-compress*.c;write-be32.c" .)
get_target_property(nettle_folder their_nettle INTERFACE_INCLUDE_DIRECTORIES)
file(CREATE_LINK ${nettle_folder} ${headers}/nettle SYMBOLIC)
set_target_properties(their_nettle PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "" INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "")

add_source_library(libexif PkgConfig::Pictures "libexif/*.c;libexif/*/*.c" .)
file(CONFIGURE OUTPUT exif/config.h CONTENT "#define GETTEXT_PACKAGE \"\"\n#define LOCALEDIR \"\"\n")
file(CONFIGURE OUTPUT ${headers}/libexif/_stdint.h CONTENT "#include <stdint.h>\n")
file(CONFIGURE OUTPUT stb.c CONTENT "#include <stb/stb_image.h>\n#include <stb/stb_image_resize.h>\n#include <stb/stb_image_write.h>\n")
target_sources(their_libexif PRIVATE ${PROJECT_BINARY_DIR}/stb.c)
target_include_directories(their_libexif PRIVATE ${PROJECT_BINARY_DIR}/exif)
target_compile_definitions(their_libexif PRIVATE STB_IMAGE_IMPLEMENTATION STB_IMAGE_RESIZE_IMPLEMENTATION STB_IMAGE_WRITE_IMPLEMENTATION)
