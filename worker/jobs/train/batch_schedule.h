// The passes of a training run, in order. Each epoch trains, tests on the held-out samples and on the test set, and
// ends. A pass's number alone says where a run stands, and means the same in a run of more epochs, or in a leg of the
// run.
//
// A round's leg has passes of its own: it refreshes the running statistics, scores its state, trains, and ends. It
// counts as one epoch in a history.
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
  uint epoch = 0;          // from 0; it decides the order of the samples and the rate
  uint batch_number = 0;   // within the phase
  uint position = 0;       // samples of the phase before this batch
  uint live = 0;           // samples in it
  uint step = 0;           // steps of training up to and including this pass
  bool refreshes = false;  // it takes training samples forward, and changes only the running statistics
};

class BatchSchedule {
 public:
  explicit BatchSchedule(const TrainUnit& unit);

  // These three are of the whole run, also in a leg.
  [[nodiscard]] uint epochs() const { return epochs_; }
  [[nodiscard]] uint steps() const { return steps_; }
  [[nodiscard]] std::uint64_t passes() const;

  // The unit runs the passes from the first up to the end.
  [[nodiscard]] std::uint64_t first_pass() const { return is_round_ ? 0 : passes_through(after_); }
  [[nodiscard]] std::uint64_t end_pass() const { return is_round_ ? passes() : passes_through(until_); }
  [[nodiscard]] std::uint64_t last_training_pass() const;
  [[nodiscard]] uint steps_to_run() const { return until_ - after_; }
  [[nodiscard]] uint epochs_before(std::uint64_t number) const;

  [[nodiscard]] uint columns() const { return nn::columns_for(batch_); }
  [[nodiscard]] uint samples(Phase set) const { return samples_.at(set); }
  // The samples that this epoch passes through the net. A short batch may be dropped, and with `steps` the last epoch
  // may end early.
  [[nodiscard]] uint samples_in(uint epoch, Phase set) const;

  [[nodiscard]] Pass pass(std::uint64_t number) const;
  // The samples that the pass's epoch has trained on before it.
  [[nodiscard]] uint trained_before(std::uint64_t number) const;
  // The samples of the unit's passes before this one, through all phases and epochs. The number may be end_pass().
  [[nodiscard]] double samples_before(std::uint64_t number) const;

  // Fills in all but the range of lanes, the position and the slot.
  [[nodiscard]] nn::Launch launch_for(const Pass& pass) const;

 private:
  [[nodiscard]] uint batch_count(Phase set) const {
    return nn::divide_up(set == kTraining ? trained_in_epoch_ : samples(set), batch_);
  }
  [[nodiscard]] uint passes_after_training() const { return batch_count(kHoldout) + batch_count(kTest) + 1; }
  // The passes up to this step, and those after it if it ends an epoch.
  [[nodiscard]] std::uint64_t passes_through(uint step) const;
  [[nodiscard]] std::uint64_t trained_through(uint step) const;
  [[nodiscard]] Pass batch_of(Pass pass, Phase set) const;
  [[nodiscard]] Pass pass_of_round(std::uint64_t number) const;
  [[nodiscard]] double samples_of_run_before(std::uint64_t number) const;

  nn::Optimizer optimizer_;
  nn::RateSchedule schedule_;
  bool is_round_;
  std::array<uint, kSets> samples_{};
  uint trained_in_epoch_ = 0;
  uint batch_ = 0;
  uint epochs_ = 0;
  uint steps_ = 0;
  uint after_ = 0;
  uint until_ = 0;
  uint refresh_ = 0;
};

}  // namespace burro::train
