file(GLOB_RECURSE kernel_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cl)
list(APPEND kernel_files collatz/layout.h nn/cl/arguments.h)

add_library(burro_kernels STATIC
  opencl/api.cpp opencl/catalog.cpp opencl/choice.cpp opencl/device.cpp opencl/pacer.cpp opencl/profile.cpp
  opencl/program_cache.cpp opencl/staging.cpp
  collatz/converge_searcher.cpp collatz/delay_searcher.cpp collatz/delay_windows.cpp collatz/device_searcher.cpp
  collatz/programs.cpp collatz/searcher.cpp collatz/tables.cpp collatz/tuning.cpp collatz/twin.cpp
  memory/arena.cpp memory/memtest.cpp
  nn/convolution.cpp nn/device_engine.cpp nn/lane_kernels.cpp nn/operations_trial.cpp nn/product_trial.cpp
  nn/programs.cpp nn/tiling.cpp nn/tuner.cpp nn/tuning.cpp nn/twin_engine.cpp nn/twin_product.cpp)
embed_files(burro_kernels kernels/opencl/embedded_source.h burro::opencl::embedded_source ${CMAKE_CURRENT_SOURCE_DIR}
            ${kernel_files})
# These define OpenCL's keywords away.
set_property(SOURCE nn/lane_kernels.cpp nn/operations_trial.cpp nn/twin_product.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(burro_kernels PUBLIC burro_support OpenCL::OpenCL)
target_compile_definitions(burro_kernels PUBLIC CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
                                                CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)
