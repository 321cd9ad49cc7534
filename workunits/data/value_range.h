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
};

}  // namespace burro
