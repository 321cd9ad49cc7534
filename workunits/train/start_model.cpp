#include "workunits/train/start_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "nn/graph/layer_type.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro {
namespace {

// PyTorch saves this count with each batch norm, though one with a momentum never reads it.
bool is_ignored(const std::string& name) { return name.ends_with(".num_batches_tracked"); }

void check_tensor(const Tensor& tensor, const nn::TensorSpec& wanted, const std::string& layer) {
  if (tensor.shape != wanted.shape) {
    throw InputError{fmt::format("{} has the shape ({}), but {}, needs ({})", wanted.name,
                                 fmt::join(tensor.shape, ", "), layer, fmt::join(wanted.shape, ", "))};
  }
  if (wanted.name.ends_with(".running_var") &&
      std::any_of(tensor.values.begin(), tensor.values.end(), [](float value) { return value < 0; })) {
    throw InputError{wanted.name + " holds a negative variance"};
  }
}

}  // namespace

ModelFile tensors_for(const nn::Graph& net, ModelFile file) {
  ModelFile used;
  for (std::size_t i = 0; i < net.layers().size(); ++i) {
    for (const nn::TensorSpec& wanted : nn::tensors_of(net.layers()[i])) {
      auto found = file.tensors.extract(wanted.name);
      if (found.empty()) {
        throw InputError{fmt::format("the tensor {} of {}, is missing", wanted.name, net.label(i))};
      }
      check_tensor(found.mapped(), wanted, net.label(i));
      used.tensors.insert(std::move(found));
    }
  }
  for (const auto& [name, tensor] : file.tensors) {
    if (!is_ignored(name)) throw InputError{fmt::format("the tensor {} belongs to no layer of the net", excerpt(name))};
  }
  return used;
}

}  // namespace burro
