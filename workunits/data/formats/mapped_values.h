// The values of a large array, left in its file.
#pragma once

#include <cstdint>
#include <span>

#include "support/mapped_file.h"

namespace burro {

inline constexpr std::uint64_t kLeastMappedBytes = 64 << 20;

// With a file, either `bytes` or `floats` has the values.
struct MappedValues {
  std::shared_ptr<const MappedFile> file;
  std::span<const std::uint8_t> bytes;
  std::span<const float> floats;
};

}  // namespace burro
