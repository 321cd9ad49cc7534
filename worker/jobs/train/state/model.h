// Converts between the state and tensors as PyTorch shapes them.
#pragma once

#include <map>
#include <span>
#include <string>

#include "kernels/nn/exact_math.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

// Writes the model as the unit's `init` gives it into an array of zeros.
inline void write_initial_model(const TrainUnit& unit, const nn::StateLayout& layout, std::span<float> model) {
  const nn::Initialization rule =
      unit.initialization == nn::Initialization::kFile ? nn::Initialization::kPyTorch : unit.initialization;
  for (const nn::Parameter& parameter : layout.parameters) {
    const std::vector<float> values =
        unit.initialization == nn::Initialization::kFile && unit.start.tensors.contains(parameter.name)
            ? unit.start.tensors.at(parameter.name).values
            : nn::initial_values(parameter, rule, unit.seed);
    for (nn::uint i = 0; i < values.size(); ++i) model[parameter.stored.place_of(i)] = nn::floored(values[i]);
  }
}

inline std::map<std::string, Tensor> tensors_in(std::span<const float> model, const nn::StateLayout& layout) {
  std::map<std::string, Tensor> tensors;
  for (const nn::Parameter& parameter : layout.parameters) {
    std::vector<float> values(parameter.stored.size());
    for (nn::uint i = 0; i < values.size(); ++i) values[i] = model[parameter.stored.place_of(i)];
    tensors[parameter.name] = {.shape = parameter.shape, .values = std::move(values)};
  }
  return tensors;
}

}  // namespace burro::train
