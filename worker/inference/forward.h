// Takes samples through a stored model. Their outputs depend on neither the device nor the other samples.
#pragma once

#include "worker/inference/runtime.h"

namespace burro::inference {

// It takes up to `columns` samples at once. The order of sums depends on `columns`.
class ForwardPass {
 public:
  // Batches will be stored as `like` is. They go through all layers, or through the first so many.
  ForwardPass(const StoredModel& model, const Samples& like, uint columns, const Target& target,
              std::optional<std::size_t> layers = {});

  // Both give nothing if a value was not finite. The first gives the outputs as [value][column].
  std::span<const float> run(std::span<const std::byte> samples, uint count);
  std::vector<float> outputs_by_sample(std::span<const std::byte> samples, uint count);

 private:
  uint columns_;
  nn::BufferId samples_ = 0;
  Runtime runtime_;
};

struct OutputBatch {
  std::uint64_t first = 0;  // sample
  uint count = 0;
  uint columns = 0;
  std::span<const float> values;  // as [value][column]

  // One sample's outputs after another's.
  void append_to(std::vector<float>& outputs) const;
};

}  // namespace burro::inference
