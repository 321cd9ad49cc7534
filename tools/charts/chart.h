// Line charts and box plots, as SVG for a Page, whose style sheet gives their colours.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace burro {

struct Series {
  struct Point {
    double x = 0;
    double y = 0;
  };

  std::string name;
  std::vector<Point> points;
};

struct Box {
  std::string name;
  std::array<double, 5> quartiles{};  // from the least value to the largest
};

struct Chart {
  static constexpr std::size_t kColours = 6;

  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
  bool is_staircase = false;  // a value holds until the next point
  std::vector<Box> boxes;     // in place of series; they lie along x

  [[nodiscard]] std::string svg() const;
};

}  // namespace burro
