// The epochs of a training run, for people.
#pragma once

#include "support/chart.h"
#include "workunits/json.h"

namespace burro::train {

// One figure of a result, such as "test_loss", by epoch. It has no points if the result lacks that figure.
Series learning_curve(const Json& result, const std::string& figure, std::string name);

}  // namespace burro::train
