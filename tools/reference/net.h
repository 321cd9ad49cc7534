// A net's passes and its losses, straight from their definitions: in double, and sharing no arithmetic with the
// kernels.
#pragma once

#include <map>
#include <set>
#include <string>

#include "nn/graph/graph.h"
#include "nn/losses/loss.h"
#include "tools/reference/autodiff.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::reference {

// In the order sample, channel, row, column.
struct Batch {
  Shape shape;
  Values values;

  [[nodiscard]] std::size_t samples() const { return values.size() / shape.size(); }
  [[nodiscard]] Batch slice(std::size_t first, std::size_t count) const;
};

// By PyTorch's names, in PyTorch's order.
using Tensors = std::map<std::string, Values>;
Tensors tensors_from(const std::map<std::string, Tensor>& floats);

struct Mode {
  bool is_training = true;
  bool adds_noise = true;        // outside training too, when a denoiser is tested
  std::set<std::string> frozen;  // such a batch norm uses its running statistics
  // These choose the random numbers.
  std::uint64_t seed = 0;
  unsigned draw = 0;
  std::size_t first_sample = 0;
};

// Whether a layer's output for one sample depends on the others.
bool mixes_samples(const nn::Layer& layer, const Mode& mode);

// Gives every value of the net, which has its shapes.
std::vector<Batch> forward(const nn::Graph& net, const Tensors& tensors, Batch input, const Mode& mode = {});
// Adds to `gradients` those of all tensors that the layers use, from forward()'s values and the gradient of the last.
void backward(const nn::Graph& net, const Tensors& tensors, const std::vector<Batch>& values, Values output_gradient,
              const Mode& mode, Tensors& gradients);

// What the shift, crop or flip with this number makes of a batch with any number of channels.
Batch moved(const nn::Graph& net, std::size_t layer, const Batch& batch, const Mode& mode);

// One value: the batch's mean. For cross-entropy, `targets` holds labels. Otherwise the outputs are read in its shape.
Array mean_loss(std::string_view loss, const Array& outputs, const Batch& targets, const nn::LossOptions& options = {});
// What that mean is taken over: the targets, or the weights of the labels.
double weight_of(const Batch& targets, const nn::LossOptions& options);

}  // namespace burro::reference
