// The epochs of a training run, for people.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/charts/chart.h"
#include "workunits/json.h"

namespace burro::train {

// One metric of a result, such as "test_loss", by epoch. It has no points if the result lacks that metric.
inline Series learning_curve(const Json& result, const std::string& metric, std::string name) {
  Series series{.name = std::move(name)};
  for (double number = 1; const Json& epoch : result.at("epochs")) {
    if (epoch.contains(metric)) series.points.push_back({number++, epoch.at(metric).get<double>()});
  }
  return series;
}

}  // namespace burro::train
