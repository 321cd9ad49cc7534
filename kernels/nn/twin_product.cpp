#include "kernels/nn/twin_product.h"

#include <array>
#include <optional>
#include <vector>

#include "kernels/nn/convolution.h"
#include "kernels/nn/twin_dialect.h"

namespace burro::nn {
namespace {

#ifdef __x86_64__
// Here the builtin is the processor's instruction, and never a call of the C library.
[[gnu::target("fma")]] void add_scaled_by_instruction(float* sums, uint count, float factor, const float* values,
                                                      std::size_t stride) {
  if (stride == 1) {
    for (uint i = 0; i < count; ++i) sums[i] = __builtin_fmaf(factor, values[i], sums[i]);
  } else {
    for (uint i = 0; i < count; ++i) sums[i] = __builtin_fmaf(factor, values[i * stride], sums[i]);
  }
}
#endif

// The factor and each value hold four bytes, and each sum is a whole number.
void add_dots(float* sums, uint count, float factor, const float* values, std::size_t stride) {
  using Bytes = std::array<std::int8_t, 4>;
  const auto a = std::bit_cast<Bytes>(factor);
  for (uint i = 0; i < count; ++i) {
    const auto b = std::bit_cast<Bytes>(values[i * stride]);
    sums[i] = std::bit_cast<float>(std::bit_cast<int>(sums[i]) + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]);
  }
}

void add_scaled(const Product& job, float* sums, uint count, float factor, const float* values, std::size_t stride) {
  if (job.is_integer != 0) return add_dots(sums, count, factor, values, stride);
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) return add_scaled_by_instruction(sums, count, factor, values, stride);
#endif
  for (uint i = 0; i < count; ++i) sums[i] = fma(factor, values[i * stride], sums[i]);
}

// Along one axis: the image's coordinate that a filter's offset joins to a place, if any.
std::optional<uint> joined(bool is_backward, uint place, uint offset, uint stride, uint padding, uint side) {
  if (!is_backward) {
    const uint padded = place * stride + offset;
    return padded >= padding && padded - padding < side ? std::optional{padded - padding} : std::nullopt;
  }
  const uint strided = place + padding - offset;
  const bool exists = place + padding >= offset && strided % stride == 0 && strided / stride < side;
  return exists ? std::optional{strided / stride} : std::nullopt;
}

// The samples that a tap sees from a pixel; null for padding.
const float* samples_seen(const Product& job, const float* image, uint tap, uint pixel) {
  const bool is_backward = job.direction == kInputGradient;
  const uint channel = tap % job.tap_channels.value;
  const uint offset = tap / job.tap_channels.value;
  const std::optional<uint> y = joined(is_backward, pixel / job.place_width.value, offset / job.filter_width.value,
                                       job.stride_y.value, job.padding_y, job.height);
  const std::optional<uint> x = joined(is_backward, pixel % job.place_width.value, offset % job.filter_width.value,
                                       job.stride_x.value, job.padding_x, job.width);
  if (channel >= job.channels || !y || !x) return nullptr;
  return image + ((std::size_t{channel} * job.height + *y) * job.width + *x) * job.samples.value;
}

void add_taps(const Product& job, const float* weights, const float* image, uint row, uint pixel, uint begin, uint end,
              float* sums) {
  for (uint tap = begin; tap < end; ++tap) {
    const float* samples = samples_seen(job, image, tap, pixel);
    if (samples == nullptr) continue;
    const bool is_forward = job.direction == kForward;
    const uint weight_row = is_forward ? tap : tap / job.weight_columns * job.rows + row;
    const uint filter = is_forward ? row : tap % job.weight_columns;
    add_scaled(job, sums, job.samples.value, weights[weight_row * job.weight_columns + filter], samples, 1);
  }
}

void add_places(const Product& job, const float* image, const float* gradient, uint row, uint begin, uint end,
                float* sums) {
  const uint columns = job.samples.value;
  const float one = job.is_integer != 0 ? from_bits(0x01010101) : 1;
  for (uint pixel = begin / columns; pixel * columns < end; ++pixel) {
    const bool is_bias = row == job.rows;
    const float* samples = is_bias ? nullptr : samples_seen(job, image, row, pixel);
    if (samples == nullptr && !is_bias) continue;
    for (uint k = max(begin, pixel * columns); k < min(end, (pixel + 1) * columns); ++k) {
      add_scaled(job, sums, job.filters, is_bias ? one : samples[k - pixel * columns], gradient + k, job.depth);
    }
  }
}

uint piece_width(const Product& job) { return job.direction == kWeightGradient ? job.columns : job.samples.value; }

}  // namespace

uint twin_product_pieces(const Product& job) { return parts_of(job) * (job.part_stride / piece_width(job)); }

void twin_product(Launch launch, const Product& job, Status* status, std::span<void* const> buffers) {
  const float* a = static_cast<const float*>(buffers[0]) + job.a_offset;
  const float* b = static_cast<const float*>(buffers[1]) + job.b_offset;
  const auto* extra = static_cast<const float*>(buffers[2]);
  const auto* maxima = static_cast<const float*>(buffers[3]);
  float* c = static_cast<float*>(buffers[4]) + job.c_offset;
  const uint width = piece_width(job);
  std::vector<float> sums;
  Word largest = 0;
  for (uint piece = launch.first; piece < launch.end; ++piece) {
    const uint part = piece / (job.part_stride / width);
    const uint index = piece % (job.part_stride / width) * width;
    const uint row = index / job.columns;
    const uint begin = part * job.part_depth;
    const uint end = min(begin + job.part_depth, job.depth);
    sums.assign(width, 0);
    if (job.direction == kWeightGradient) {
      add_places(job, a, b, row, begin, end, sums.data());
    } else {
      add_taps(job, a, b, row, index % job.columns / width, begin, end, sums.data());
    }
    for (uint i = 0; i < width; ++i) {
      c[part * job.part_stride + index + i] =
          job.is_integer != 0
              ? finished_integers(sums[i], job, job.finish, row, index % job.columns + i, maxima, extra, &largest)
              : finished(sums[i], job.finish, extra, row, index + i, &largest);
    }
  }
  watch(largest, launch, status);
}

}  // namespace burro::nn
