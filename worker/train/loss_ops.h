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

// These put each sample's scores into the launch's slot, and give the gradient of the batch's mean loss.
// `labels` are those of all the samples that `order` names; `targets` are a batch.
BufferId add_cross_entropy(PassWriter& pass, BufferId outputs, BufferId labels, BufferId order);
BufferId add_blended_loss(PassWriter& pass, BufferId outputs, BufferId targets);

}  // namespace burro::train
