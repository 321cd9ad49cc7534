set(kernel_files
    collatz/layout.h collatz/jump.cl collatz/outbox.cl
    collatz/delay_score.cl collatz/delay_walk.cl collatz/delay_sift.cl collatz/delay_finish.cl
    collatz/converge_sieve.cl collatz/converge_sift.cl collatz/converge_finish.cl
    nn/cl/arguments.h nn/cl/dialect.cl nn/cl/exact_math.cl nn/cl/random.cl nn/cl/common.cl
    nn/cl/product_operands.cl nn/cl/product_solo.cl nn/cl/product_slabs.cl nn/cl/product_tiled.cl
    nn/cl/product_turning.cl nn/cl/product_teams.cl nn/cl/fold.cl
    nn/cl/gather.cl nn/cl/move.cl nn/cl/noise.cl nn/cl/activation.cl nn/cl/pool.cl nn/cl/spectrum.cl
    nn/cl/channel_sums.cl nn/cl/channel_totals.cl nn/cl/norm.cl
    nn/cl/cross_entropy.cl nn/cl/distance.cl nn/cl/similarity.cl nn/cl/update.cl nn/cl/end_epoch.cl
    nn/cl/peak.cl
    memory/pattern.cl)

add_library(burro_kernels STATIC
  opencl/api.cpp opencl/catalog.cpp opencl/choice.cpp opencl/device.cpp opencl/pacer.cpp opencl/profile.cpp
  opencl/program_cache.cpp opencl/staging.cpp
  collatz/converge_searcher.cpp collatz/delay_searcher.cpp collatz/delay_windows.cpp collatz/device_searcher.cpp
  collatz/searcher.cpp collatz/tables.cpp collatz/tuning.cpp collatz/twin.cpp
  memory/arena.cpp memory/probe.cpp
  nn/convolution.cpp nn/device_engine.cpp nn/lane_kernels.cpp nn/product_trial.cpp nn/tiling.cpp nn/tuner.cpp
  nn/tuning.cpp nn/twin_engine.cpp nn/twin_product.cpp)
embed_files(burro_kernels kernels/opencl/embedded_source.h burro::opencl::embedded_source ${CMAKE_CURRENT_SOURCE_DIR}
            ${kernel_files})
# These define OpenCL's keywords away.
set_property(SOURCE nn/lane_kernels.cpp nn/twin_product.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(burro_kernels PUBLIC burro_support OpenCL::OpenCL)
target_compile_definitions(burro_kernels PUBLIC CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
                                                CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)
