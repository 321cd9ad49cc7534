// Numbers as binary files store them.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace burro {

struct ElementType {
  enum class Kind : std::uint8_t { kBool, kUnsigned, kSigned, kFloat, kBrainFloat };

  Kind kind = Kind::kUnsigned;
  unsigned size = 1;  // bytes: 1, 2, 4 or 8
  std::endian order = std::endian::little;

  bool operator==(const ElementType&) const = default;

  [[nodiscard]] bool is_byte() const { return kind == Kind::kUnsigned && size == 1; }
  [[nodiscard]] bool has_more_digits_than_fp32() const {
    return kind != Kind::kBool && (size == 8 || (size == 4 && kind != Kind::kFloat));
  }
};

// Decodes an unsigned integer of at most 8 bytes.
std::uint64_t unsigned_from(std::string_view bytes, std::endian order);

// Appends the fp32 nearest to each whole element. A double too large for fp32 becomes infinite.
void append_floats(std::string_view bytes, ElementType type, std::vector<float>& floats);

// Decodes one element of a type that has more digits than fp32.
double wide_element(std::string_view bytes, ElementType type);

// Returns the index of the first NaN or infinity, or the size of `floats` if there is none.
std::size_t first_not_finite(std::span<const float> floats);

// Returns the product of the extents, which saturates at 2^64 - 1.
std::uint64_t element_count(const std::vector<std::uint64_t>& shape);

}  // namespace burro
