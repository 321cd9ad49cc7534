#pragma once

#include <cstdint>
#include <string>

namespace burro {

// Of one sample. Plain features are channels of one pixel.
struct Shape {
  std::uint32_t channels = 1;
  std::uint32_t height = 1;
  std::uint32_t width = 1;

  [[nodiscard]] std::uint64_t pixels() const { return std::uint64_t{height} * width; }
  [[nodiscard]] std::uint64_t size() const { return channels * pixels(); }
  // "784" or "1x28x28"
  [[nodiscard]] std::string text() const {
    const std::string first = std::to_string(channels);
    return pixels() == 1 ? first : first + "x" + std::to_string(height) + "x" + std::to_string(width);
  }
  bool operator==(const Shape&) const = default;
};

struct Extent {
  std::uint32_t height = 1;
  std::uint32_t width = 1;

  bool operator==(const Extent&) const = default;
};

inline constexpr std::uint32_t kMaxSide = 1 << 14;
inline constexpr std::uint64_t kMaxSampleSize = 1 << 25;

}  // namespace burro
