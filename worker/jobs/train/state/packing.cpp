#include "worker/jobs/train/state/packing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "nn/graph/random_streams.h"

namespace burro::train {
namespace {

constexpr std::size_t kPackedBlock = 64;  // values
constexpr std::uint32_t kFractionBits = 23;
constexpr std::uint32_t kTopExponent = 254;
constexpr std::uint32_t kLargestScale = 0x7F7F;  // in bfloat16
constexpr int kChangeLevels = 7;                 // on each side of 0
constexpr std::uint32_t kHasSigns = 0x8000;      // in the head of a block of moments
constexpr std::uint32_t kSignOfMoment = 16;

using BlockWords = std::array<std::uint32_t, kPackedBlock>;

std::size_t bits_per_value(Packing packing) { return packing == Packing::kChange ? 4 : 5; }
std::size_t words_per_block(Packing packing) { return 1 + bits_per_value(packing) * kPackedBlock / 16; }

// The two functions below turn random words into codes, and return the block's head.
std::uint32_t encode_changes(std::span<const float> values, BlockWords& codes) {
  std::uint32_t largest = 0;
  for (const float value : values) largest = std::max(largest, nn::magnitude_bits(value));
  const std::uint32_t head = std::min((largest + 0xFFFF) >> 16, kLargestScale);
  const double scale = head == 0 ? 1 : std::bit_cast<float>(head << 16);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto level =
        static_cast<int>(std::floor(kChangeLevels * double{values[i]} / scale + (codes[i] & 0xFFFF) / 65536.0));
    codes[i] = static_cast<std::uint32_t>(std::clamp(level, -kChangeLevels, kChangeLevels) + kChangeLevels);
  }
  return head;
}

// Below the block's range, a moment with a sign becomes 0. One without may be a mean square, by which the optimizer
// divides, so it stays above 0.
std::uint32_t encode_moments(std::span<const float> values, BlockWords& codes) {
  const bool has_signs = std::ranges::any_of(values, [](float value) { return value < 0; });
  std::uint32_t top = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    codes[i] =
        std::min((nn::magnitude_bits(values[i]) + codes[i] % (1U << kFractionBits)) >> kFractionBits, kTopExponent);
    top = std::max(top, codes[i]);
  }
  const int levels = has_signs ? 15 : 31;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int level = codes[i] == 0 ? 0 : std::max(levels - static_cast<int>(top - codes[i]), has_signs ? 0 : 1);
    codes[i] = static_cast<std::uint32_t>(level) + (level != 0 && values[i] < 0 ? kSignOfMoment : 0);
  }
  return top + (has_signs ? kHasSigns : 0);
}

float decoded_value(std::uint32_t code, std::uint32_t head, Packing packing) {
  if (packing == Packing::kChange) {
    const double scale = std::bit_cast<float>(std::min(head, kLargestScale) << 16);
    return static_cast<float>(std::min(static_cast<int>(code) - kChangeLevels, kChangeLevels) * scale / kChangeLevels);
  }
  const std::uint32_t levels = head >= kHasSigns ? 15 : 31;
  const std::uint32_t top = std::min(head % kHasSigns, kTopExponent);
  const std::uint32_t level = code & levels;
  if (level == 0 || top <= levels - level) return 0;
  const auto size = std::bit_cast<float>((top - (levels - level)) << kFractionBits);
  return code > levels ? -size : size;
}

}  // namespace

std::uint64_t packed_words(std::uint64_t values, Packing packing) {
  return (values + kPackedBlock - 1) / kPackedBlock * words_per_block(packing);
}

Tensor packed(std::span<const float> values, Packing packing, std::uint32_t step, std::uint32_t row) {
  const nn::RandomStream stream = nn::random_stream(0, nn::kRoundingStream);
  Tensor tensor{{packed_words(values.size(), packing)}, {}, Tensor::Type::kU16};
  tensor.values.reserve(tensor.shape[0]);
  for (std::uint32_t first = 0; first < values.size(); first += kPackedBlock) {
    std::array<float, kPackedBlock> block{};
    std::ranges::copy(values.subspan(first, std::min(kPackedBlock, values.size() - first)), block.begin());
    BlockWords codes{};
    for (std::uint32_t i = 0; i < kPackedBlock; i += 4)
      std::ranges::copy(std::bit_cast<std::array<std::uint32_t, 4>>(nn::philox(stream, step, row, (first + i) / 4)),
                        &codes[i]);
    tensor.values.push_back(
        static_cast<float>((packing == Packing::kChange ? encode_changes : encode_moments)(block, codes)));
    std::uint32_t pending = 0;
    for (std::size_t bits = 0; const std::uint32_t code : codes) {
      pending |= code << bits;
      bits += bits_per_value(packing);
      if (bits < 16) continue;
      tensor.values.push_back(static_cast<float>(pending & 0xFFFF));
      pending >>= 16;
      bits -= 16;
    }
  }
  return tensor;
}

std::vector<float> unpacked(std::span<const float> words, Packing packing) {
  const auto word_at = [&](std::size_t index) {
    return static_cast<std::uint32_t>(std::clamp(words[index], 0.0F, 65535.0F));
  };
  const std::size_t width = bits_per_value(packing);
  std::vector<float> values;
  values.reserve(words.size() / words_per_block(packing) * kPackedBlock);
  for (std::size_t next = 0; next + words_per_block(packing) <= words.size();) {
    const std::uint32_t head = word_at(next++);
    std::uint32_t pending = 0;
    for (std::size_t i = 0, bits = 0; i < kPackedBlock; ++i, bits -= width, pending >>= width) {
      if (bits < width) pending |= word_at(next++) << std::exchange(bits, bits + 16);
      values.push_back(decoded_value(pending % (1U << width), head, packing));
    }
  }
  return values;
}

}  // namespace burro::train
