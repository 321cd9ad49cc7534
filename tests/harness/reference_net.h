// A net's forward pass and its losses, straight from their definitions: in double, and sharing nothing with the
// kernels. Finite differences of it are what gradients are compared with.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "workunits/train/train_unit.h"

namespace burro::test {

// In the order sample, channel, row, column.
struct ReferenceBatch {
  Shape shape;
  std::vector<double> values;

  [[nodiscard]] std::size_t samples() const { return values.size() / shape.size(); }
  [[nodiscard]] double at(std::size_t sample, std::size_t channel, std::size_t row, std::size_t column) const {
    return values.at(((sample * shape.channels + channel) * shape.height + row) * shape.width + column);
  }
};

// By PyTorch's names, in PyTorch's order.
using ReferenceTensors = std::map<std::string, std::vector<double>>;

ReferenceTensors reference_tensors(const ModelFile& model);

struct ReferenceMode {
  bool training = true;          // batch norm uses the batch's statistics ...
  std::set<std::string> frozen;  // ... unless it is named here
  // Stands for each dropout, shift, crop, flip and noise layer, in testing too. `layer` counts from 0.
  std::function<ReferenceBatch(std::size_t layer, const ReferenceBatch& input)> random_layer;
};

// `net` has its shapes.
ReferenceBatch reference_forward(const nn::Graph& net, const ReferenceTensors& tensors, ReferenceBatch batch,
                                 const ReferenceMode& mode = {});

ReferenceBatch reference_attention(const nn::Layer& layer, const ReferenceTensors& tensors,
                                   const ReferenceBatch& input);

// For each of the labels, the outputs of its sample or position.
std::vector<std::vector<double>> logits_of(const ReferenceBatch& outputs, const ReferenceBatch& labels);

// The mean over the batch. For cross-entropy, `targets` holds labels. Otherwise the outputs are read in its shape.
double reference_loss(std::string_view loss, const ReferenceBatch& outputs, const ReferenceBatch& targets,
                      const nn::LossOptions& options = {});
// What that mean is taken over: the targets, or the weights of the labels.
double reference_weight(const ReferenceBatch& targets, const nn::LossOptions& options);

}  // namespace burro::test
