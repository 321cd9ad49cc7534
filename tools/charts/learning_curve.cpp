#include "tools/charts/learning_curve.h"

#include <nlohmann/json.hpp>

namespace burro::train {

Series learning_curve(const Json& result, const std::string& metric, std::string name) {
  Series series{.name = std::move(name)};
  for (double number = 1; const Json& epoch : result.at("epochs")) {
    if (epoch.contains(metric)) series.points.push_back({number++, epoch.at(metric).get<double>()});
  }
  return series;
}

}  // namespace burro::train
