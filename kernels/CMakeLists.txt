set(kernel_files
    collatz/layout.h collatz/jump.cl collatz/outbox.cl
    collatz/delay_score.cl collatz/delay_walk.cl collatz/delay_sift.cl collatz/delay_finish.cl
    collatz/converge_sieve.cl collatz/converge_sift.cl collatz/converge_finish.cl)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
add_custom_command(
  OUTPUT embedded_source.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${kernel_files}"
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded_source.cpp -P ${embedder}
  DEPENDS ${kernel_files} ${embedder}
  VERBATIM)

add_library(burro_kernels STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/embedded_source.cpp
  opencl/api.cpp opencl/catalog.cpp opencl/choice.cpp opencl/device.cpp opencl/pacer.cpp opencl/program_cache.cpp
  opencl/staging.cpp
  collatz/converge_searcher.cpp collatz/delay_searcher.cpp collatz/delay_windows.cpp collatz/device_searcher.cpp
  collatz/searcher.cpp collatz/tables.cpp collatz/tuning.cpp collatz/twin.cpp)
target_link_libraries(burro_kernels PUBLIC burro_support OpenCL::OpenCL)
target_compile_definitions(burro_kernels PUBLIC CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
                                                CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)
