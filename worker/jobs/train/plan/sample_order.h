// Which samples are held out, and in what order the others are trained on.
#pragma once

#include <span>
#include <vector>

#include "worker/jobs/train/plan/batch_schedule.h"

namespace burro::train {

class SampleOrder {
 public:
  SampleOrder(const TrainUnit& unit, const BatchSchedule& batches);

  // Numbers of samples: those for training, then the held-out ones, then those of the test set.
  [[nodiscard]] const std::vector<uint>& all() const { return order_; }
  [[nodiscard]] uint start_of(Phase set) const { return starts_.at(set); }

  [[nodiscard]] std::span<const uint> of(Phase set) const {
    return std::span{order_}.subspan(starts_.at(set), starts_.at(set + 1) - starts_.at(set));
  }

  // Puts the training samples in this epoch's order, which owes nothing to earlier epochs. False if nothing changed.
  bool arrange(uint epoch);

 private:
  std::uint64_t seed_;
  bool shuffles_;
  std::uint64_t block_ = kMaxSamples;  // samples are shuffled within blocks of so many numbers
  std::optional<uint> epoch_;
  std::array<uint, kSets + 1> starts_{};
  std::vector<uint> for_training_;  // ascending
  std::vector<uint> order_;
};

}  // namespace burro::train
