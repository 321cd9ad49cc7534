#pragma once

#include "kernels/opencl/target.h"
#include "workunits/train/stored_model.h"

namespace burro::predict {

// The net's outputs, one sample after another. They are the same on every device, whatever other samples there are.
std::vector<float> outputs_of(const StoredModel& model, Samples samples, const Target& target);

}  // namespace burro::predict
