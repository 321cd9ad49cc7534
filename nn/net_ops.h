// Writes a net's forward and backward ops from its graph.
#pragma once

#include "nn/fusion.h"
#include "nn/state_layout.h"

namespace burro::nn {

// For one pass. Its arguments must outlive it.
class NetOps {
 public:
  NetOps(PassBuilder& pass, const Graph& net, const StateLayout& layout) : pass_{pass}, net_{net}, layout_{layout} {}

  // Gives the net's output.
  BufferId add_forward(BufferId input);
  // After add_forward(): writes the gradients of all trained tensors. A value with several users gets the sum of their
  // gradients, from the last user to the first.
  void add_backward(BufferId output_gradient);
  // After add_backward(): the optimizer's step.
  void add_update(const Optimizer& optimizer);

  // Moves image targets as the net's first so many layers move its input: the same stream and draw make the same moves.
  BufferId add_target_moves(BufferId targets, std::uint32_t channels, std::size_t layers);

 private:
  PassBuilder& pass_;
  const Graph& net_;
  const StateLayout& layout_;
  std::vector<Fusion> fusions_ = fuse(net_);
  std::vector<Node> nodes_;  // by layer
};

}  // namespace burro::nn
