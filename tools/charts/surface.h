// A measure over two or more numbers. A Page draws it over any two of them, as a map and as a surface that turns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace burro {

struct Surface {
  std::string measure;
  bool is_lower_better = true;
  std::vector<std::string> axes;
  std::vector<std::vector<double>> points;  // a value for each axis, and then the measure, infinite if it diverged
};

// The text of surface.js, which does the drawing.
std::string_view embedded_script(std::string_view name);

}  // namespace burro
