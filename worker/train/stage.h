// Layers as the kernels take them: a rectifier is done by the layer before it where it can be, and a global pool is
// two pools, across and then down.
#pragma once

#include <vector>

#include "worker/train/pass_writer.h"

namespace burro::train {

struct Stage {
  Layer layer;
  std::size_t index = 0;  // of the layer in the net
  float slope = 1;        // of the rectifier that it does too; 1 if none
  BufferId in = 0;
  BufferId out = 0;
};

std::vector<Stage> stages_of(const Net& net);

// The gradient of a stage's output, on its way back.
struct Flow {
  BufferId gradient = 0;
  bool goes_on = true;   // whether an earlier layer learns, and so needs the gradient of this stage's input
  float gate_slope = 1;  // of the rectifier that gave that input, if this stage is to undo it
};

// How one family of layers is computed.
struct StageOps {
  // Gives the output's buffer, which is the input's if the stage does nothing in this pass.
  BufferId (*forward)(PassWriter& pass, const Stage& stage);
  // Writes the gradients of the layer's tensors. Gives that of its input, if the flow goes on.
  BufferId (*backward)(PassWriter& pass, const Stage& stage, const Flow& flow);
  bool can_gate = false;
};

StageOps ops_of(LayerType type);

// Undoes the rectifier that a stage did too.
BufferId gate(PassWriter& pass, const Stage& stage, BufferId gradient);

}  // namespace burro::train
