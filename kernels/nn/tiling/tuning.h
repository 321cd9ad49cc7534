// Which tilings a device uses: what `burro bench --tune` measured on it, and else what should suit its kind.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "kernels/device/program_cache.h"
#include "kernels/device/target.h"
#include "kernels/nn/convolution.h"
#include "kernels/nn/tiling/tiling.h"
#include "support/log.h"
#include "support/version.h"

namespace burro::nn {

class Tuning {
 public:
  // What was remembered for this device and driver in the target's cache, if anything.
  // A line is "win DIRECTION TILING ROWS COLUMNS DEPTH PARTS" or "drop DIRECTION TILING".
  static Tuning recall(const Target& target) {
    Tuning tuning;
    std::istringstream text{ProgramCache{target.cache_folder}.load(tuning_key(target.device.value())).value_or("")};
    Winner line;
    for (std::string verdict; text >> verdict >> line.direction >> line.tiling;) {
      if (verdict == "drop") {
        tuning.dropped_.emplace(line.direction, line.tiling);
      } else if (text >> line.sizes[0] >> line.sizes[1] >> line.sizes[2] >> line.sizes[3]) {
        tuning.winners_.push_back(line);
      }
    }
    if (!tuning.winners_.empty()) log::detail("This device has been tuned");
    return tuning;
  }

  void remember(const Target& target) const {
    std::string text;
    for (const Winner& winner : winners_) {
      text += fmt::format("win {} {} {}\n", winner.direction, winner.tiling, fmt::join(winner.sizes, " "));
    }
    for (const auto& [direction, tiling] : dropped_) text += fmt::format("drop {} {}\n", direction, tiling);
    ProgramCache{target.cache_folder}.store(tuning_key(target.device.value()), text);
  }

  void add_winner(const Product& product, const Tiling& tiling) {
    std::erase_if(winners_, [&](const Winner& old) {
      return old.direction == product.direction && old.sizes == sizes_of(product);
    });
    dropped_.erase({product.direction, tiling.name()});
    winners_.push_back({product.direction, sizes_of(product), tiling.name()});
  }

  void drop(const Tiling& tiling, uint direction) { dropped_.emplace(direction, tiling.name()); }

  // The tilings to try, the best first. The winner for a product of about this size leads.
  [[nodiscard]] std::vector<Tiling> tilings_for(const DeviceInfo& device, const Product& product,
                                                IntegerPath path = IntegerPath::kPortable) const {
    std::vector<Tiling> tilings = ranked_tilings(device, product, path);
    const auto is_dropped = [&](const Tiling& tiling) { return dropped_.contains({product.direction, tiling.name()}); };
    tilings.erase(std::remove_if(tilings.begin(), tilings.end() - 1, is_dropped), tilings.end() - 1);

    const Sizes sizes = sizes_of(product);
    double nearest = 3;  // the product of the ratios of the sizes
    auto best = tilings.begin();
    for (const Winner& winner : winners_) {
      double distance = 1;
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        distance *= 1.0 * std::max(sizes[i], winner.sizes[i]) / std::max(std::min(sizes[i], winner.sizes[i]), 1U);
      }
      const auto found = std::ranges::find(tilings, winner.tiling, &Tiling::name);
      if (winner.direction != product.direction || distance >= nearest || found == tilings.end()) continue;
      nearest = distance;
      best = found;
    }
    std::rotate(tilings.begin(), best, best + 1);
    return tilings;
  }

 private:
  static std::string tuning_key(const DeviceInfo& device) {
    return fmt::format("tuning\n{}\n{}\n{}\n{}", program_version(), device.platform_name, device.name,
                       device.driver_version);
  }

  using Sizes = std::array<uint, 4>;  // rows, columns, the depth of a part, parts
  struct Winner {
    uint direction = 0;
    Sizes sizes{};
    std::string tiling;
  };

  static Sizes sizes_of(const Product& product) {
    return {product.rows, product.columns, product.part_depth, parts_of(product)};
  }

  std::vector<Winner> winners_;
  std::set<std::pair<uint, std::string>> dropped_;
};

}  // namespace burro::nn
