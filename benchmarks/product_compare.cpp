// Times Burro's forward product beside a plain kernel, with one output for each work-item, and beside CLBlast's SGEMM.
//
//   product-compare DEVICE
#include <clblast.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <random>

#include "kernels/nn/device/tuner.h"
#include "kernels/opencl/api.h"
#include "worker/run/target_choice.h"

namespace burro::nn {
namespace {

// On Burro's own layout, in which neighbouring work-items read neighbouring values.
constexpr const char* kPlainSource = R"(
kernel void plain(global const float* weights, global const float* in, global float* out) {
  const int sample = get_global_id(0), y = get_global_id(1) / SIDE, x = get_global_id(1) % SIDE;
  const int filter = get_global_id(2);
  float sum = 0;
  for (int down = 0; down < WINDOW; ++down) {
    for (int across = 0; across < WINDOW; ++across) {
      const int from_y = y + down - WINDOW / 2, from_x = x + across - WINDOW / 2;
      if (from_y < 0 || from_y >= SIDE || from_x < 0 || from_x >= SIDE) continue;
      for (int c = 0; c < CHANNELS; ++c) {
        sum = fma(weights[((down * WINDOW + across) * CHANNELS + c) * FILTERS + filter],
                  in[((c * SIDE + from_y) * SIDE + from_x) * SAMPLES + sample], sum);
      }
    }
  }
  out[((filter * SIDE + y) * SIDE + x) * SAMPLES + sample] = sum;
})";

Convolution layer(uint samples, uint channels, uint filters, uint side = 1, uint window = 1) {
  return {samples, channels, side, side, filters, window, window, 1, 1, window / 2, window / 2};
}

// The median of five calls, after one that may compile.
Seconds median_time(const cl::CommandQueue& queue, const std::function<void()>& queue_work) {
  std::array<Seconds, 6> times;
  for (Seconds& time : times) {
    const Stopwatch stopwatch;
    queue_work();
    queue.finish();
    time = stopwatch.elapsed();
  }
  std::sort(times.begin() + 1, times.end());
  return times[3];
}

cl::Buffer random_buffer(const cl::CommandQueue& queue, uint count) {
  std::mt19937 random;
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>{-1, 1}(random);
  return {queue, values.begin(), values.end(), /*readOnly=*/false};
}

void compare(const Target& target, const ProductCase& product_case) {
  const Convolution& shape = product_case.convolution;
  const uint places = shape.height * shape.width * shape.samples;
  const double gigaflop = 2e-9 * shape.filters * places * shape.taps();
  const cl::Device device{static_cast<cl_device_id>(target.device.value().id), /*retainObject=*/true};
  const cl::CommandQueue queue{cl::Context{device}, device};
  const cl::Buffer weights = random_buffer(queue, shape.taps() * shape.filters);
  const cl::Buffer in = random_buffer(queue, shape.taps() * places);  // as large as CLBlast's matrix of patches
  const cl::Buffer out = random_buffer(queue, shape.filters * places);

  const cl::Program program{queue.getInfo<CL_QUEUE_CONTEXT>(), kPlainSource};
  program.build(fmt::format("-DSAMPLES={} -DCHANNELS={} -DFILTERS={} -DSIDE={} -DWINDOW={}", shape.samples,
                            shape.channels, shape.filters, shape.width, shape.filter_width)
                    .c_str());
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer> plain{program, "plain"};
  cl::CommandQueue plain_queue = queue;
  const cl::NDRange range{shape.samples, std::size_t{shape.height} * shape.width, shape.filters};
  const Seconds plain_time = median_time(queue, [&] { plain({plain_queue, range, {64, 1, 1}}, weights, in, out); });

  cl_command_queue raw_queue = queue();
  const Seconds library_time = median_time(queue, [&] {
    const clblast::StatusCode status = clblast::Gemm(
        clblast::Layout::kRowMajor, clblast::Transpose::kYes, clblast::Transpose::kNo, shape.filters, places,
        shape.taps(), 1.0F, weights(), 0, shape.filters, in(), 0, places, 0.0F, out(), 0, places, &raw_queue);
    if (status != clblast::StatusCode::kSuccess) throw DeviceError{"CLBlast failed"};
  });
  fmt::print("{:<28}{:>10.1f}{:>10.1f}{:>10.1f}\n", product_case.name,
             measure_product(target, product_case, Seconds{0.5}).product / 1e9, gigaflop / plain_time.count(),
             gigaflop / library_time.count());
}

}  // namespace
}  // namespace burro::nn

int main(int argc, char** argv) try {
  using burro::nn::layer;
  const burro::Target target = burro::choose_target(argc > 1 ? argv[1] : "");
  fmt::print("{}\n{:<28}{:>10}{:>10}{:>10}\n", burro::target_name(target), "GFLOP/s", "Burro", "Plain", "CLBlast");
  burro::nn::compare(target, burro::nn::square_case(target.device.value()));
  burro::nn::compare(target, {"mlp's second layer", layer(128, 1024, 1024)});
  burro::nn::compare(target, {"lenet's second convolution", layer(128, 32, 64, 14, 5)});
  burro::nn::compare(target, {"vgg's last convolution", layer(128, 256, 256, 8, 3)});
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nusage: product-compare DEVICE\n";
  return 2;
}
