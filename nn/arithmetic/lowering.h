// The one place where a layer's products become ops: on floats as they are, or on operands that are first rounded.
#pragma once

#include <map>

#include "nn/graph/layer_type.h"

namespace burro::nn {

// For one pass.
class Lowering {
 public:
  explicit Lowering(PassBuilder& pass) : pass_{pass} {}

  // The weights are the node's parameter of this number, and its biases follow them in the state.
  Tensor add_forward(const Node& node, Convolution sizes, std::size_t weights, const Tensor& input);
  // For the node's forward product of this number. Gives the input's gradient, if that is needed.
  std::vector<Tensor> add_backward(const Node& node, uint number, const Backward& from, const std::string& name);
  // Gives the product the buffer for its parts. One of bytes needs the offsets of its operands' maxima.
  Tensor add_product(Product product, ProductTensors tensors, uint row_maxima = 0, uint column_maxima = 0);
  // Call it last. It puts at the pass's start the ops that clear the maxima, and that round all weights.
  void finish();

 private:
  // A matrix in two of the forms of cl/arguments.h. Floats serve as both.
  struct Operand {
    Tensor down;   // for sums down the rows: the quads, or the columns of weights
    Tensor along;  // the lines
    Rounding rounding{};
  };

  // What a forward product leaves for its gradients.
  struct Forward {
    Convolution sizes;
    Tensor input;
    uint offset = 0;  // of the weights
    Operand of_weights;
    Operand of_input;
  };

  Rounding with_maxima(Rounding matrix, uint flags);
  Operand add_rounding(const Convolution& sizes, const Tensor& values, uint flags, uint key = 0);
  Operand list_weights(const Convolution& sizes, uint offset);

  PassBuilder& pass_;
  std::map<const Layer*, std::vector<Forward>> forwards_;
  Tensor maxima_ = array_in(pass_.buffers.add_temporary("the maxima of rounded matrices", 0), 0);
  Tensor rounded_weights_ =
      array_in(pass_.weight_ops != nullptr ? pass_.buffers.add_floats("the rounded weights", 0)
                                           : pass_.buffers.add_temporary("the rounded weights", 0),
               0, ElementType::kI8x4);
  std::vector<ListedWeights> weights_;
};

// The epilogue that adds the biases, which follow the weights at this offset of the state.
inline Epilogue bias_epilogue(const Convolution& sizes, uint weights) {
  return {sizes.has_bias ? kBiasAndRelu : kRelu, weights + sizes.taps() * sizes.weight_columns(), 1};
}

// Has the last op that rounds this batch keep its signs too, and gives those. Nothing if no op rounds it.
std::optional<Tensor> keep_signs(PassBuilder& pass, const Tensor& values);

}  // namespace burro::nn
