// What `kv`, `qknorm` and `rope` add to attention, between its first projection and its heads.
#pragma once

#include "nn/graph/layer_type.h"

namespace burro::nn {

inline uint head_size_of(const Layer& layer) { return layer.input.channels / layer.groups; }
inline uint key_heads_of(const Layer& layer) { return layer.key_heads != 0 ? layer.key_heads : layer.groups; }

// False if the projection gives the queries, keys and values as the heads take them.
inline bool changes_operands(const Layer& layer) {
  return layer.key_heads != 0 || layer.norms_heads || layer.rope_base != 0;
}

// Gives a query, a key and a value for each head. The norms' weights are the node's last two parameters.
Tensor add_operands(PassBuilder& pass, const Node& node, const Tensor& projected);
// Gives the projection's gradient, and writes those of the norms' weights.
Tensor add_operands_backward(PassBuilder& pass, const Node& node, const Tensor& projected, const Tensor& gradient);

// Such a layer in Python, where nn.MultiheadAttention has none of these options.
TorchText torch_text_with_operands(const Layer& layer);

}  // namespace burro::nn
