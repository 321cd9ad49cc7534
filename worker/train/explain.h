// What `burro show` and `burro compare` say of training.
#pragma once

#include "worker/explanation.h"
#include "worker/train/setup.h"

namespace burro::train {

Section layers_of(const nn::Graph& net);

Explanation explain_unit(const TrainingSetup& setup);
Explanation explain_result(const Json& result);
Explanation explain_state(std::string_view state);
Explanation find_first_difference(const Json& one, const Json& other);

}  // namespace burro::train
