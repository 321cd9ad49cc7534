// The passes of a training run, in order. Each epoch trains, tests on the held-out samples and on the test set, and
// ends. A pass's number alone says where a run stands, and means the same in a run of more epochs.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/nn/op.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

using nn::uint;

// The first three phases are the sets of samples.
enum Phase : std::uint8_t { kTraining, kHoldout, kTest, kEpochEnd };
inline constexpr std::size_t kSets = 3;
inline constexpr std::size_t kPhases = 4;

struct Pass {
  Phase phase = kTraining;
  uint epoch = 0;         // from 0
  uint batch_number = 0;  // within the phase
  uint position = 0;      // samples of the phase before this batch
  uint live = 0;          // samples in it
  uint step = 0;          // steps of training up to and including this pass
};

class BatchSchedule {
 public:
  explicit BatchSchedule(const TrainUnit& unit);

  [[nodiscard]] uint epochs() const { return epochs_; }
  [[nodiscard]] uint steps() const { return steps_; }
  [[nodiscard]] uint columns() const { return nn::columns_for(batch_); }
  [[nodiscard]] uint samples(Phase set) const { return samples_.at(set); }
  // The samples that this epoch passes through the net. With `steps`, the last epoch may train on fewer than all.
  [[nodiscard]] uint samples_in(uint epoch, Phase set) const;

  [[nodiscard]] std::uint64_t passes() const;
  [[nodiscard]] std::uint64_t last_training_pass() const { return passes() - passes_after_training() - 1; }
  [[nodiscard]] Pass pass(std::uint64_t number) const;
  // The samples of all passes before this one, through all phases and epochs. The number may be passes().
  [[nodiscard]] double samples_before(std::uint64_t number) const;

  // Fills in all but the range of lanes, the position and the slot.
  [[nodiscard]] nn::Launch launch_for(const Pass& pass) const;

 private:
  [[nodiscard]] uint batch_count(Phase set) const { return nn::divide_up(samples(set), batch_); }
  [[nodiscard]] uint passes_after_training() const { return batch_count(kHoldout) + batch_count(kTest) + 1; }

  nn::Optimizer optimizer_;
  nn::RateSchedule schedule_;
  std::array<uint, kSets> samples_{};
  uint batch_ = 0;
  uint epochs_ = 0;
  uint steps_ = 0;
};

}  // namespace burro::train
