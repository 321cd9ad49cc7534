// The model that a unit's "init" names, and which of its tensors go to which layer.
#pragma once

#include <optional>
#include <set>

#include "nn/graph/graph.h"
#include "workunits/data/formats/safetensors.h"
#include "workunits/edition.h"

namespace burro {

inline constexpr std::string_view kModelName = "model.safetensors";

struct TensorMatching {
  std::set<std::string> fresh;  // layers that take nothing from the file
  bool goes_by_order = false;
  std::map<std::string, std::string> modules;  // by layer: the name that it has in the file
  Edition edition;
  std::map<std::string, std::string> prefixes;  // by layer: what modules_by_order() found
};

// PyTorch saves this count with each batch norm, though one with a momentum never reads it.
inline bool is_batch_count(std::string_view tensor) { return tensor.ends_with("num_batches_tracked"); }

// Returns the tensors of the layers that are not fresh, under the net's names and without metadata. The net needs its
// shapes. If a tensor is missing, misshapen or left over, the InputError lists what is unmatched on both sides.
ModelFile tensors_for(const nn::Graph& net, ModelFile file, const TensorMatching& matching = {});

}  // namespace burro
