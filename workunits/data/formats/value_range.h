// The least and the largest of some values.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace burro {

struct ValueRange {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void add(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  [[nodiscard]] bool is_empty() const { return least > most; }
  [[nodiscard]] double width() const { return is_empty() ? 0 : most - least; }
  [[nodiscard]] double magnitude() const { return is_empty() ? 0 : std::max(-least, most); }
  // Whether fp32 has fewer than `steps` values within it. A width that is only a double's rounding does not count.
  [[nodiscard]] bool is_too_fine_for_fp32(double steps = 256) const {
    return width() > 0x1p-48 * magnitude() && width() < steps * 0x1p-24 * magnitude();
  }
};

}  // namespace burro
