#include "kernels/nn/twin/twin_product.h"

#include <array>
#include <optional>
#include <vector>

#include "kernels/nn/convolution.h"
#include "kernels/nn/twin/dialect.h"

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

void add_scaled(const Product& args, float* sums, uint count, float factor, const float* values, std::size_t stride) {
  if (args.operands == ElementType::kI8x4) return add_dots(sums, count, factor, values, stride);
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
const float* samples_seen(const Product& args, const float* image, uint tap, uint pixel) {
  const bool is_backward = args.direction == kInputGradient;
  const uint channel = tap % args.tap_channels.value;
  const uint offset = tap / args.tap_channels.value;
  const uint down = offset / args.filter_width.value * args.dilation_y;
  const uint across = offset % args.filter_width.value * args.dilation_x;
  const std::optional<uint> y =
      joined(is_backward, pixel / args.place_width.value, down, args.stride_y.value, args.padding_y, args.height);
  const std::optional<uint> x =
      joined(is_backward, pixel % args.place_width.value, across, args.stride_x.value, args.padding_x, args.width);
  if (channel >= args.channels || !y || !x) return nullptr;
  // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): it takes a caller's test of this result for one of `image`
  return image + ((std::size_t{channel} * args.height + *y) * args.width + *x) * args.samples.value;
}

void add_taps(const Product& args, const float* weights, const float* image, uint row, uint pixel, uint begin, uint end,
              float* sums) {
  for (uint tap = begin; tap < end; ++tap) {
    const float* samples = samples_seen(args, image, tap, pixel);
    if (samples == nullptr) continue;
    const uint line = args.weight_line.value;
    const uint index =
        lies_along_k(args) ? (tap / line * args.rows + row) * line + tap % line : tap * args.weight_columns + row;
    add_scaled(args, sums, args.samples.value, weights[index], samples, 1);
  }
}

void add_places(const Product& args, const float* image, const float* gradient, uint row, uint begin, uint end,
                float* sums) {
  const uint columns = args.samples.value;
  const float one = args.operands == ElementType::kI8x4 ? from_bits(0x01010101) : 1;
  for (uint pixel = begin / columns; pixel * columns < end; ++pixel) {
    const bool is_bias = row == args.rows;
    const float* samples = is_bias ? nullptr : samples_seen(args, image, row, pixel);
    if (samples == nullptr && !is_bias) continue;
    for (uint k = max(begin, pixel * columns); k < min(end, (pixel + 1) * columns); ++k) {
      add_scaled(args, sums, args.filters, is_bias ? one : samples[k - pixel * columns], gradient + k, args.depth);
    }
  }
}

uint piece_width(const Product& args) { return args.direction == kWeightGradient ? args.columns : args.samples.value; }

}  // namespace

uint twin_product_pieces(const Product& args) { return parts_of(args) * (args.part_stride / piece_width(args)); }

void twin_product(Launch launch, const Product& args, Status* status, LaneBuffers buffers) {
  const float* a = buffers.at<const float*>(0) + args.a_offset;
  const float* b = buffers.at<const float*>(1) + args.b_offset;
  const auto* extra = buffers.at<const float*>(2);
  const auto* maxima = buffers.at<const float*>(3);
  const Batch c = buffers.at<Batch>(4) + args.c_offset;
  const uint width = piece_width(args);
  std::vector<float> sums;
  Word largest = 0;
  for (uint piece = launch.first; piece < launch.end; ++piece) {
    const uint part = piece / (args.part_stride / width);
    const uint index = piece % (args.part_stride / width) * width;
    const uint row = index / args.columns;
    const uint begin = part * args.part_depth;
    const uint end = min(begin + args.part_depth, args.depth);
    sums.assign(width, 0);
    if (args.direction == kWeightGradient) {
      add_places(args, a, b, row, begin, end, sums.data());
    } else {
      add_taps(args, a, b, row, index % args.columns / width, begin, end, sums.data());
    }
    for (uint i = 0; i < width; ++i) {
      const float value = args.operands == ElementType::kI8x4
                              ? apply_integer_epilogue(sums[i], args, args.epilogue, row, index % args.columns + i,
                                                       maxima, extra, &largest)
                              : apply_epilogue(sums[i], args.epilogue, extra, row, index + i, &largest);
      store_batch(value, c, part * args.part_stride + index + i);
    }
  }
  flag_if_not_finite(largest, status);
}

}  // namespace burro::nn
