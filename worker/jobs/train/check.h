#pragma once

#include "worker/run/check.h"

namespace burro::train {

// The model or the state has the result's digest and is of its unit, and the epochs are all there. Nothing here shows
// that the model was trained, or that the metrics are its own.
std::string check(const Json& result, const ResultFiles& files);

// Names the first epoch in which two results of one unit differ, or else the steps of their leg.
std::string first_difference(const Json& one, const Json& other);

}  // namespace burro::train
