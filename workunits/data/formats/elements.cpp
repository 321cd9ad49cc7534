#include "workunits/data/formats/elements.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace burro {
namespace {

static_assert(std::numeric_limits<float>::is_iec559);

float from_half(std::uint32_t bits) {
  const std::uint32_t exponent = bits >> 10 & 31;
  const std::uint32_t fraction = bits & 1023;
  const float magnitude = exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-24F
                              : std::bit_cast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return bits >> 15 == 0 ? magnitude : -magnitude;
}

template <unsigned Size>
float from_bits(std::uint64_t bits, ElementType::Kind kind) {
  constexpr unsigned kSpareBits = 64 - 8 * Size;
  const auto word = static_cast<std::uint32_t>(bits);
  switch (kind) {
    case ElementType::Kind::kBool:
      return bits == 0 ? 0 : 1;
    case ElementType::Kind::kUnsigned:
      return static_cast<float>(bits);
    case ElementType::Kind::kSigned:
      return static_cast<float>(static_cast<std::int64_t>(bits << kSpareBits) >> kSpareBits);
    case ElementType::Kind::kBrainFloat:
      return std::bit_cast<float>(word << 16);
    case ElementType::Kind::kFloat:
      break;
  }
  if (Size == 2) return from_half(word);
  return Size == 4 ? std::bit_cast<float>(word) : static_cast<float>(std::bit_cast<double>(bits));
}

template <unsigned Size>
void append_of_size(std::string_view bytes, ElementType type, std::vector<float>& floats) {
  const std::size_t had = floats.size();
  floats.resize(had + bytes.size() / Size);
  for (std::size_t i = had, at = 0; i < floats.size(); ++i, at += Size)
    floats[i] = from_bits<Size>(unsigned_from({&bytes[at], Size}, type.order), type.kind);
}

}  // namespace

std::uint64_t unsigned_from(std::string_view bytes, std::endian order) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number = number << 8 | static_cast<unsigned char>(bytes[order == std::endian::big ? i : bytes.size() - 1 - i]);
  }
  return number;
}

void append_floats(std::string_view bytes, ElementType type, std::vector<float>& floats) {
  if (type.size == 1) append_of_size<1>(bytes, type, floats);
  if (type.size == 2) append_of_size<2>(bytes, type, floats);
  if (type.size == 4) append_of_size<4>(bytes, type, floats);
  if (type.size == 8) append_of_size<8>(bytes, type, floats);
}

double wide_element(std::string_view bytes, ElementType type) {
  const std::uint64_t bits = unsigned_from(bytes, type.order);
  if (type.kind == ElementType::Kind::kFloat) return std::bit_cast<double>(bits);
  if (type.kind == ElementType::Kind::kUnsigned) return static_cast<double>(bits);
  return type.size == 8 ? static_cast<double>(static_cast<std::int64_t>(bits)) : static_cast<std::int32_t>(bits);
}

std::size_t first_not_finite(std::span<const float> floats) {
  return std::find_if(floats.begin(), floats.end(), [](float value) { return !std::isfinite(value); }) - floats.begin();
}

std::uint64_t element_count(const std::vector<std::uint64_t>& shape) {
  constexpr std::uint64_t kMost = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape) count = extent != 0 && count > kMost / extent ? kMost : count * extent;
  return count;
}

}  // namespace burro
