// A stored model on a target. It keeps the engines that it last needed, so that a further question costs only its
// passes.
#pragma once

#include <tuple>

#include "worker/inference/decoder.h"

namespace burro::inference {

// Each method throws an InputError if a value is not finite.
class LoadedModel {
 public:
  LoadedModel(StoredModel stored, Target target) : model{std::move(stored)}, target_{std::move(target)} {}

  // The samples go through all layers, or through the first so many.
  void for_each_batch(const Samples& samples, std::optional<std::size_t> layers,
                      const std::function<void(const OutputBatch&)>& take);
  // One sample's outputs after another's.
  std::vector<float> outputs_of(const Samples& samples, std::optional<std::size_t> layers = {});
  // As a Decoder's.
  std::vector<float> logits_after(const Tokens& text);

  StoredModel model;  // only the size of its input, and its layers without tensors, may change

 private:
  // The net, the samples' shape, whether they are bytes, the values of those, and the layers.
  using PassKey =
      std::tuple<std::vector<nn::Layer>, Shape, bool, decltype(Samples::levels), std::optional<std::size_t>>;

  Target target_;
  PassKey pass_key_;
  std::optional<ForwardPass> pass_;
  std::optional<Decoder> decoder_;
};

}  // namespace burro::inference
