// Where PyTorch takes a tiny net in five steps of each optimizer.
// optimizer_weights.py trains it there. The six samples come in order, so the batches hold 4, 2, 4, 2 and 4 of them.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "nn/graph/layer_type.h"
#include "nn/netdef.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test::pytorch {

// The filters have no bias: before batch norm, its gradient would be rounding noise, which Adam would magnify.
inline constexpr std::string_view kNetdef = "2c2{nobias}-bn-prelu-mp2-3n";
inline constexpr unsigned kBatch = 4;
inline constexpr unsigned kSteps = 5;
inline constexpr Shape kSampleShape{1, 3, 5};
inline constexpr unsigned kSamples = 6;

// ((7 i^2 + 13 i) mod 101 - 50) / 64, which is exact in fp32.
inline float formula(unsigned i) { return (static_cast<float>((7 * i * i + 13 * i) % 101) - 50) / 64; }

// formula(0), formula(1), ..., as an array of the shape (6, 1, 3, 5).
inline std::vector<float> inputs() {
  std::vector<float> values;
  for (unsigned i = 0; i < kSamples * kSampleShape.size(); ++i) values.push_back(formula(i));
  return values;
}

inline std::vector<float> labels() { return {0, 1, 2, 0, 1, 2}; }

// Layer by layer, as tensors_of() gives them: conv1.weight, bn1's four, prelu1.weight, dense1.weight, dense1.bias.
inline std::vector<nn::TensorSpec> tensor_order() {
  nn::Graph net = nn::parse_netdef(kNetdef);
  net.infer_types({kSampleShape});
  std::vector<nn::TensorSpec> order;
  for (const nn::Layer& layer : net.layers()) {
    for (const nn::TensorSpec& spec : nn::tensors_of(layer)) order.push_back(spec);
  }
  return order;
}

// In that order: formula(105), formula(106), ..., with 1 added in bn1.weight and bn1.running_var.
inline ModelFile starting_model() {
  ModelFile model;
  unsigned next = 105;
  for (const nn::TensorSpec& spec : tensor_order()) {
    const float added = spec.name == "bn1.weight" || spec.name == "bn1.running_var" ? 1 : 0;
    std::uint64_t count = 1;
    for (const std::uint64_t length : spec.shape) count *= length;
    Tensor& tensor = model.tensors[spec.name] = {spec.shape};
    while (tensor.values.size() < count) tensor.values.push_back(formula(next++) + added);
  }
  return model;
}

// A model's values in the order of a case's.
inline std::vector<double> flattened(const ModelFile& model) {
  std::vector<double> values;
  for (const nn::TensorSpec& spec : tensor_order()) {
    for (const float value : model.tensors.at(spec.name).values) values.push_back(value);
  }
  return values;
}

struct Case {
  std::string_view optimizer;  // the JSON values of the unit's keys
  std::string_view schedule;
  std::array<double, 33> values;
};

inline constexpr auto kCases = std::to_array<Case>({
#include "tests/pytorch/optimizer_weights.inc"
});

}  // namespace burro::test::pytorch
