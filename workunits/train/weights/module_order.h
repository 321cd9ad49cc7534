// Pairs a net's layers with the modules of a PyTorch model, for "match": "order".
//
// A module is the part of the model that one layer corresponds to. Its tensors' names begin with its prefix. A file
// keeps no order but that of those names.
#pragma once

#include "workunits/train/weights/starting_model.h"

namespace burro {

// Whether the shapes are equal but for trailing ones, so that a dense layer's weights fit a convolution of 1x1.
bool have_like_shapes(std::vector<std::uint64_t> one, std::vector<std::uint64_t> other);

// Returns the prefix of each layer that finds a module, by the layer's name. Refuses a pairing that is only a guess,
// with the mapping to paste.
std::map<std::string, std::string> modules_by_order(const nn::Graph& net, const std::map<std::string, Tensor>& tensors,
                                                    const TensorMatching& matching);

}  // namespace burro
