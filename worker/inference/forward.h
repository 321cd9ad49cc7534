// Takes samples through a stored model. Their outputs depend on neither the device nor the other samples.
#pragma once

#include "worker/inference/runtime.h"

namespace burro::inference {

// It takes up to `columns` samples at once. The order of sums depends on `columns`.
class ForwardPass {
 public:
  // Batches will be stored as `like` is.
  ForwardPass(const StoredModel& model, const Samples& like, uint columns, const Target& target);

  // Both give nothing if a value was not finite. The first gives the outputs as [value][column].
  std::span<const float> run(std::span<const std::byte> samples, uint count);
  std::vector<float> outputs_by_sample(std::span<const std::byte> samples, uint count);

 private:
  uint columns_;
  nn::BufferId samples_ = 0;
  Runtime runtime_;
};

// Gives one sample's outputs after another's. Throws an InputError if a value is not finite.
std::vector<float> outputs_of(const StoredModel& model, const Samples& samples, const Target& target);

}  // namespace burro::inference
