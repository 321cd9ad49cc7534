// The ops of each family of layers. StageOps says what they give.
#pragma once

#include "worker/train/stage.h"

namespace burro::train {

BufferId product_forward(PassWriter& pass, const Stage& stage);
BufferId product_backward(PassWriter& pass, const Stage& stage, const Flow& flow);

BufferId pool_forward(PassWriter& pass, const Stage& stage);
BufferId pool_backward(PassWriter& pass, const Stage& stage, const Flow& flow);

BufferId activation_forward(PassWriter& pass, const Stage& stage);
BufferId activation_backward(PassWriter& pass, const Stage& stage, const Flow& flow);

BufferId norm_forward(PassWriter& pass, const Stage& stage);
BufferId norm_backward(PassWriter& pass, const Stage& stage, const Flow& flow);

// Dropout, and Gaussian noise.
BufferId noise_forward(PassWriter& pass, const Stage& stage);
BufferId noise_backward(PassWriter& pass, const Stage& stage, const Flow& flow);

// Shift, crop and flip.
BufferId move_forward(PassWriter& pass, const Stage& stage);
BufferId move_backward(PassWriter& pass, const Stage& stage, const Flow& flow);

inline float rectifier_slope(const Layer& layer) { return layer.type == LayerType::kLeakyRelu ? layer.amount : 0; }

}  // namespace burro::train
