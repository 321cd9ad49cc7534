// Ops that several layers need, or a layer and the backward pass itself.
#pragma once

#include "nn/graph/pass_builder.h"

namespace burro::nn {

// Two sums over each channel; `terms` says which, as for the kernel channel_sums. Each comes in kChannelLanes parts.
BufferId add_channel_sums(PassBuilder& pass, const Shape& shape, uint terms, BufferId values, BufferId gradient,
                          BufferId facts);

// a + b, through a rectifier with this slope.
BufferId add_sum(PassBuilder& pass, const Shape& shape, BufferId a, BufferId b, float slope = 1);

// The gradient before a rectifier with a fixed slope, from the one after it.
BufferId add_gate(PassBuilder& pass, const Shape& shape, BufferId rectified, float slope, BufferId gradient);

}  // namespace burro::nn
