// A unit's keys "optimizer" and "schedule".
#pragma once

#include "nn/parameters/optimizer.h"
#include "workunits/json.h"

namespace burro {

// The parsers take the whole unit, and fill in PyTorch's defaults.
nn::Optimizer parse_optimizer(const Json& unit);
nn::RateSchedule parse_schedule(const Json& unit);

// A canonical form is an object, which is empty if every setting is at its default.
Json canonical_form(const nn::Optimizer& optimizer);
Json canonical_form(const nn::RateSchedule& schedule);

}  // namespace burro
