// The epochs of a training run, for people.
#pragma once

#include "tools/charts/chart.h"
#include "workunits/json.h"

namespace burro::train {

// One metric of a result, such as "test_loss", by epoch. It has no points if the result lacks that metric.
Series learning_curve(const Json& result, const std::string& metric, std::string name);

}  // namespace burro::train
