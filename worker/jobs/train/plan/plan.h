// A training unit as buffers and lists of ops. It knows nothing of the device but whether the samples fit on it.
#pragma once

#include <array>
#include <vector>

#include "nn/passes/net_ops.h"
#include "worker/jobs/train/plan/batch_schedule.h"

namespace burro::train {

using nn::BufferId;

// A buffer that holds all of these samples or, if they are streamed, one batch of them.
struct SampleBuffer {
  const Samples* samples = nullptr;
  BufferId buffer = 0;

  [[nodiscard]] nn::Tensor tensor() const {
    return {buffer, samples->are_bytes() ? nn::ElementType::kU8 : nn::ElementType::kF32};
  }
};

struct Plan {
  bool streams = false;
  nn::PassChoices choices;
  nn::BufferTable buffers;
  BufferId state = 0;
  BufferId kept_model = 0;  // as in a Snapshot
  BufferId gradients = 0;
  BufferId order = 0;  // SampleOrder::all() or, if the samples are streamed, 0, 1, 2, ...
  std::array<std::vector<SampleBuffer>, kSets> samples;

  // Only a pass's last ops change the state or the kept model, so a pass can be abandoned at any point before them.
  std::array<nn::PassOps, kPhases> passes;
  std::size_t forward_ops = 0;  // those of the training pass before the loss
  // The number of the first such op, or else of the last op.
  [[nodiscard]] std::size_t first_update(Phase phase) const;

  // Pass n puts its scores into slot n % slots of the status.
  uint slots = 0;
  uint slot_length = 0;
  [[nodiscard]] uint slot_of(std::uint64_t pass) const {
    return static_cast<uint>(sizeof(nn::Status) / sizeof(float) + pass % slots * slot_length);
  }
};

// Throws an InputError if no checkpoint could hold the state.
nn::StateLayout layout_of(const TrainUnit& unit);

// A corpus is always streamed. Throws an InputError if a buffer would be too large for any device.
Plan make_plan(const TrainUnit& unit, const nn::StateLayout& layout, const BatchSchedule& batches,
               const TrainingStatistics& statistics, bool streams, nn::PassChoices choices);

// Copies into a batch the samples that `order` lists from the pass's position on, and standardises them.
nn::Tensor add_gather(nn::PassBuilder& pass, BufferId order, const SampleBuffer& source, const std::string& name,
                      const Standardization& standardization);

}  // namespace burro::train
