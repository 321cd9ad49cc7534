#pragma once

#include "worker/train/pass_writer.h"

namespace burro::train {

// A loss other than cross-entropy is a blend of three means.
struct LossWeights {
  float absolute = 0;
  float squared = 0;
  float dissimilarity = 0;
};

LossWeights weights_of(Loss loss);

// Puts each sample's scores into the launch's slot, and gives the gradient of the batch's mean loss.
BufferId add_loss(PassWriter& pass, BufferId outputs, BufferId targets);

}  // namespace burro::train
