// Writes a net's forward and backward ops from its graph.
#pragma once

#include "nn/arithmetic/arithmetic.h"
#include "nn/arithmetic/lowering.h"
#include "nn/parameters/state_layout.h"

namespace burro::nn {

// For one pass. Its arguments must outlive it.
class NetOps {
 public:
  NetOps(PassBuilder& pass, const Graph& net, const StateLayout& layout, Arithmetic arithmetic)
      : pass_{pass},
        net_{net},
        layout_{layout},
        operands_{operand_types(net, arithmetic)},
        stored_{stored_type(arithmetic)} {}

  // Gives the output of the net, or of its first `layers` layers, with its samples last. It is of floats, unless the
  // caller `takes_halves` and the last layer gives them.
  Tensor add_forward(const Tensor& input, std::optional<std::size_t> layers = {}, bool takes_halves = false);
  // After add_forward(): writes the gradients of all trained parameters. A value with several users gets the sum of
  // their gradients, from the last user to the first.
  void add_backward(const Tensor& output_gradient);
  // Moves image targets as the net's first `layers` layers move its input, since the same draws make the same moves.
  Tensor add_target_moves(Tensor targets, std::size_t layers, float fill);

  // Call it last.
  PassOps finish(const Tensor& output);

 private:
  void choose_form_of_output(Node& node, bool is_last);

  PassBuilder& pass_;
  const Graph& net_;
  const StateLayout& layout_;
  std::vector<ElementType> operands_;  // by layer
  ElementType stored_;
  Lowering lowering_{pass_};
  std::vector<Node> nodes_;  // by layer
};

}  // namespace burro::nn
