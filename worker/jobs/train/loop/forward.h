// Takes samples through a stored model. Their outputs depend on neither the device nor the other samples.
#pragma once

#include "kernels/nn/engine.h"
#include "worker/jobs/train/plan/plan.h"
#include "workunits/train/stored_model.h"

namespace burro::train {

class ForwardPass {
 public:
  // Batches will be stored as `like` is, which needs to hold only one value. The order of sums depends on `columns`.
  ForwardPass(const StoredModel& model, Samples like, nn::uint columns, const Target& target);
  // The plan points into the unit.
  ForwardPass(const ForwardPass&) = delete;
  ForwardPass& operator=(const ForwardPass&) = delete;

  // Appends the outputs of up to `columns` samples, one sample after another. False if a value was not finite.
  bool run(std::span<const std::byte> samples, nn::uint count, std::vector<float>& outputs);

 private:
  TrainUnit unit_;
  nn::uint columns_;
  Plan plan_;
  std::unique_ptr<nn::Engine> engine_;
  std::vector<nn::Launcher> launchers_;
};

std::vector<float> outputs_of(const StoredModel& model, const Samples& samples, const Target& target);

}  // namespace burro::train
