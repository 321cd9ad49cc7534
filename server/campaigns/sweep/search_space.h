// The settings that a sweep tries. A setting is an object from dotted keys of a unit, such as "optimizer.rate", to
// values.
#pragma once

#include <nlohmann/json.hpp>
#include <random>

#include "workunits/json.h"

namespace burro::server {

inline constexpr std::uint64_t kMaxStoredUnits = 100'000;

// Draws uniformly from [0, 1). The standard's distributions differ between libraries, but its generators do not.
inline double draw_share(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

// The values of one key: a list, or the numbers between two ends.
struct Dimension {
  std::string key;
  std::vector<Json> choices;
  double from = 0;
  double to = 0;
  bool is_logarithmic = false;
  bool is_whole = false;  // or else a number has four significant digits

  // Maps a share from 0 to 1 to a value.
  [[nodiscard]] Json value_at(double share) const;
};

// A setting's runs differ in this key and in "seed".
inline constexpr const char* kFoldKey = "data.fold";

// Parses the description's "grid", "random" or "swarm", whichever `key` names.
std::vector<Dimension> parse_dimensions(const Json& description, std::string_view key);

// Returns every combination of the choices. The last dimension changes fastest.
std::vector<Json> grid_settings(const std::vector<Dimension>& grid);

Json setting_at(const std::vector<Dimension>& dimensions, const std::vector<double>& shares);

// A larger sample begins with the smaller one.
std::vector<Json> random_settings(const std::vector<Dimension>& dimensions, std::uint64_t count, std::uint64_t seed);

Json with_setting(Json unit, const Json& setting);

}  // namespace burro::server
