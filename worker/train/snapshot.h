// A training run between two passes: what a checkpoint holds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "worker/train/course.h"
#include "worker/train/state_layout.h"

namespace burro::train {

// The rows of scores, added in double, sample by sample.
using ScoreSums = std::array<double, nn::kScoreRows>;

struct EpochRecord {
  std::array<ScoreSums, kSets> sums{};
  std::uint64_t state_sum = 0;
};

struct History {
  std::uint64_t passes_done = 0;
  std::uint64_t diverged_step = 0;  // 0 if none
  EpochRecord current;
  std::vector<EpochRecord> epochs;
};

struct Snapshot {
  History history;
  std::vector<float> state;
  std::vector<float> kept_model;  // from the start of the current epoch

  // Little-endian: the passes done, the diverged step and the number of finished epochs, as 64-bit numbers; the
  // current epoch's record; those of the finished epochs; the state; the kept model.
  [[nodiscard]] std::string encode() const;
  // Throws an InputError if the bytes do not fit the run.
  static Snapshot decode(std::string_view bytes, const Course& course, const StateLayout& layout);
  // The part that needs no unit to be read; nothing if the bytes are no snapshot.
  static std::optional<History> history_in(std::string_view bytes);
};

}  // namespace burro::train
