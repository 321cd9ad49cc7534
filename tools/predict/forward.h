#pragma once

#include "kernels/opencl/target.h"
#include "workunits/train/stored_model.h"

namespace burro::predict {

// Returns the net's outputs, one sample after another. They depend on neither the device nor the other samples.
std::vector<float> outputs_of(const StoredModel& model, Samples samples, const Target& target);

}  // namespace burro::predict
