// Muon's share of an optimizer's step: the hidden matrices, with those of one shape in each launch.
#pragma once

#include "nn/parameters/state_layout.h"

namespace burro::nn {

// Adds the ops that find the matrices' directions, and then those that move them.
void add_muon_ops(PassBuilder& pass, const StateLayout& layout, const Optimizer& optimizer, const Tensor& clip_factor,
                  ElementType operands);

}  // namespace burro::nn
