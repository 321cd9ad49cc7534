// A training run between two passes: what a checkpoint holds.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/frame.h"
#include "nn/losses/loss.h"
#include "nn/parameters/state_layout.h"
#include "worker/jobs/train/plan/batch_schedule.h"

namespace burro::train {

struct EpochRecord {
  std::array<nn::ScoreSums, kSets> sums{};
  std::uint64_t state_sum = 0;
};

struct History {
  std::uint64_t passes_done = 0;
  std::uint64_t diverged_step = 0;  // 0 if none
  EpochRecord current;
  std::vector<EpochRecord> epochs;
};

// It lives in the very bytes that a checkpoint stores, so neither saving nor loading copies it. They are little-endian:
// the passes done, the diverged step and the number of finished epochs, as 64-bit numbers; the current epoch's record;
// those of the finished epochs; the state; the kept models.
struct Snapshot {
  History history;
  checkpoint::State bytes;
  std::span<const float> state;
  // The model from the start of the current epoch. If the unit keeps its best model, that one follows.
  std::span<const float> kept_model;

  [[nodiscard]] std::span<const float> model_of_result(const nn::StateLayout& layout) const {
    return kept_model.last(layout.model_size);
  }

  // `fill` is given the two arrays, in the memory of `storage`. They hold zeros if that is empty, and else anything.
  using Fill = std::function<void(std::span<float> state, std::span<float> kept_model)>;
  static Snapshot make(History history, const nn::StateLayout& layout, const Fill& fill, std::string storage);
  // Throws an InputError if the bytes do not fit the run.
  static Snapshot decode(checkpoint::State bytes, const BatchSchedule& batches, const nn::StateLayout& layout);
  // The part that needs no unit to be read; nothing if the bytes are no snapshot.
  static std::optional<History> history_in(std::string_view bytes);
  static std::uint64_t size_for(std::uint64_t epochs, const nn::StateLayout& layout);
};

}  // namespace burro::train
