// Converts between the state and tensors as PyTorch shapes them.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>

#include "kernels/nn/exact_math.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

// Calls `visit` with each value's number in PyTorch's order, and its place in the state. The two orders are transposes
// of each other, so it takes a cache line of filters at a time.
template <typename Visit>
void for_each_value(const nn::Tensor& stored, const Visit& visit) {
  const nn::uint filters = stored.extents[0];
  const nn::uint taps = stored.size() / filters;
  for (nn::uint first = 0; first < filters; first += nn::kWidestVector) {
    for (nn::uint tap = 0; tap < taps; ++tap) {
      const nn::uint place = stored.place_of(tap);
      for (nn::uint filter = first; filter < std::min(first + nn::kWidestVector, filters); ++filter)
        visit(filter * taps + tap, place + filter);
    }
  }
}

// Writes the model as the unit's `init` gives it into an array of zeros.
inline void write_initial_model(const TrainUnit& unit, const nn::StateLayout& layout, std::span<float> model) {
  const nn::Initialization rule =
      unit.initialization == nn::Initialization::kFile ? nn::Initialization::kPyTorch : unit.initialization;
  for (const nn::Parameter& parameter : layout.parameters) {
    const std::vector<float> values =
        unit.initialization == nn::Initialization::kFile && unit.start.tensors.contains(parameter.name)
            ? unit.start.tensors.at(parameter.name).values
            : nn::initial_values(parameter, rule, unit.seed);
    for_each_value(parameter.stored, [&](nn::uint i, nn::uint place) { model[place] = nn::floored(values[i]); });
  }
}

inline std::map<std::string, Tensor> tensors_in(std::span<const float> model, const nn::StateLayout& layout) {
  std::map<std::string, Tensor> tensors;
  for (const nn::Parameter& parameter : layout.parameters) {
    std::vector<float> values(parameter.stored.size());
    for_each_value(parameter.stored, [&](nn::uint i, nn::uint place) { values[i] = model[place]; });
    tensors[parameter.name] = {.shape = parameter.shape, .values = std::move(values)};
  }
  return tensors;
}

}  // namespace burro::train
