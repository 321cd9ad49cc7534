// Which tilings a device uses: what `burro bench --tune` measured on it, and else what should suit its kind.
#pragma once

#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "kernels/nn/tiling.h"
#include "kernels/opencl/target.h"

namespace burro::nn {

class Tuning {
 public:
  // What was remembered for this device and driver in the target's cache, if anything.
  static Tuning recall(const Target& target);
  void remember(const Target& target) const;

  void add_winner(const Product& product, const Tiling& tiling);
  void drop(const Tiling& tiling, uint direction) { dropped_.emplace(direction, tiling.name()); }

  // The tilings to try, the best first. The winner for a product of about this size leads.
  [[nodiscard]] std::vector<Tiling> tilings_for(const opencl::DeviceInfo& device, const Product& product) const;

 private:
  using Sizes = std::array<uint, 4>;  // rows, columns, the depth of a part, parts
  struct Winner {
    uint direction = 0;
    Sizes sizes{};
    std::string tiling;
  };

  static Sizes sizes_of(const Product& product);

  std::vector<Winner> winners_;
  std::set<std::pair<uint, std::string>> dropped_;
};

}  // namespace burro::nn
