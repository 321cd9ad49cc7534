file(GLOB_RECURSE kernel_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cl)
list(APPEND kernel_files collatz/layout.h nn/cl/arguments.h)

add_folder_library(burro_kernels)
embed_files(burro_kernels kernels/opencl/embedded_source.h burro::opencl::embedded_source ${CMAKE_CURRENT_SOURCE_DIR}
            ${kernel_files})

# A lane kernel joins the list of nn/lane_kernels.cpp, and so gets its twin, by being declared with one of two words.
set(includes "")
set(entries "")
foreach(file IN LISTS kernel_files)
  file(STRINGS ${file} declarations REGEX "^(VECTOR|SCALAR)_KERNEL void ")
  if(declarations)
    string(APPEND includes "#include \"kernels/${file}\"\n")
  endif()
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "^([A-Z]+)_KERNEL void ([a-z_0-9]+)" ignored "${declaration}")
    string(COMPARE EQUAL ${CMAKE_MATCH_1} VECTOR takes_vectors)
    string(APPEND entries "LaneKernel{\"${CMAKE_MATCH_2}\", \"${file}\", ${takes_vectors} != 0, Twin<${CMAKE_MATCH_2}>::run},\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT lane_kernel_list.inc CONTENT "${includes}constexpr std::array kKernels{\n${entries}};\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
target_include_directories(burro_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# These define OpenCL's keywords away.
set_property(SOURCE nn/lane_kernels.cpp nn/operations_trial.cpp nn/twin_product.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(burro_kernels PUBLIC burro_support OpenCL::OpenCL)
target_compile_definitions(burro_kernels PUBLIC CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
                                                CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)
