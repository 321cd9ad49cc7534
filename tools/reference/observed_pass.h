// A unit's first batch as a target takes it forwards and backwards, in the unit's own arithmetic.
#pragma once

#include "tools/reference/net.h"
#include "worker/jobs/train/state/setup.h"

namespace burro::reference {

struct ObservedPass {
  Tensors tensors;
  Batch inputs;  // standardised, as the net gets them
  Batch targets;
  std::map<std::string, Batch> outputs;  // by layer, of the first samples only; a layer that has no ops has none
  Tensors gradients;                     // before any clipping
};

ObservedPass observe_first_pass(const train::TrainingSetup& setup, const Target& target);

}  // namespace burro::reference
