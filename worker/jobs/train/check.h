#pragma once

#include "worker/run/check.h"

namespace burro::train {

// The model has the result's digest and the unit's net, and the epochs are all there. Nothing here shows that the
// model was trained, or that the metrics are its own.
std::string check(const Json& result, const ResultFiles& files);

}  // namespace burro::train
