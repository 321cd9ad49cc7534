// Turns the epochs of a training run into a series for a chart.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/charts/chart.h"
#include "workunits/json.h"

namespace burro::train {

// Returns one metric of a result, such as "test_loss", by epoch. The series is empty if the result lacks that metric.
inline Series learning_curve(const Json& result, const std::string& metric, std::string name) {
  Series series{.name = std::move(name)};
  for (double number = 1; const Json& epoch : result.at("epochs")) {
    if (epoch.contains(metric)) series.points.push_back({number++, epoch.at(metric).get<double>()});
  }
  return series;
}

}  // namespace burro::train
