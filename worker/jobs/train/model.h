// Converts between the state and tensors as PyTorch shapes them.
#pragma once

#include <map>
#include <span>
#include <string>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

// Writes the model as the unit's `init` gives it into an array of zeros.
inline void write_initial_model(const TrainUnit& unit, const nn::StateLayout& layout, std::span<float> model) {
  const nn::Initialization rule =
      unit.initialization == nn::Initialization::kFile ? nn::Initialization::kPyTorch : unit.initialization;
  for (std::size_t layer = 0; layer < layout.offsets.size(); ++layer) {
    for (nn::uint number = 0; const nn::TensorSpec& spec : nn::tensors_of(unit.net.layers()[layer])) {
      const std::vector<float> values =
          unit.initialization == nn::Initialization::kFile && unit.start.tensors.contains(spec.name)
              ? unit.start.tensors.at(spec.name).values
              : nn::initial_values(spec, rule, nn::random_stream(unit.seed, layer), number);
      const std::span<float> stored = model.subspan(layout.offsets[layer][number++]);
      for (nn::uint i = 0; i < values.size(); ++i) stored[nn::place_in(spec, i)] = nn::floored(values[i]);
    }
  }
}

inline std::map<std::string, Tensor> tensors_in(std::span<const float> model, const nn::Graph& net,
                                                const nn::StateLayout& layout) {
  std::map<std::string, Tensor> tensors;
  for (std::size_t layer = 0; layer < layout.offsets.size(); ++layer) {
    for (std::size_t number = 0; const nn::TensorSpec& spec : nn::tensors_of(net.layers()[layer])) {
      const std::span<const float> stored = model.subspan(layout.offsets[layer][number++]);
      std::vector<float> values(static_cast<std::size_t>(spec.size()));
      for (nn::uint i = 0; i < values.size(); ++i) values[i] = stored[nn::place_in(spec, i)];
      tensors[spec.name] = {.shape = spec.shape, .values = std::move(values)};
    }
  }
  return tensors;
}

}  // namespace burro::train
