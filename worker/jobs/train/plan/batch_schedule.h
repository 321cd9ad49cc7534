// The passes of a training unit, in order. A pass's number alone says where the unit stands.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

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
  uint epoch = 0;          // times through the samples before it; that decides their order and the rate
  uint batch_number = 0;   // within the phase
  uint position = 0;       // samples of the phase before this batch
  uint live = 0;           // samples in it
  uint step = 0;           // steps of training up to and including this pass
  bool refreshes = false;  // it takes training samples forward, and changes only the running statistics
};

class BatchSchedule {
 public:
  virtual ~BatchSchedule() = default;

  // These three are of the whole run, also in a leg.
  [[nodiscard]] uint epochs() const { return epochs_; }
  [[nodiscard]] uint steps() const { return steps_; }
  [[nodiscard]] virtual std::uint64_t passes() const = 0;

  // The unit runs the passes from the first up to the end.
  [[nodiscard]] virtual std::uint64_t first_pass() const = 0;
  [[nodiscard]] virtual std::uint64_t end_pass() const = 0;
  [[nodiscard]] virtual std::uint64_t last_training_pass() const = 0;
  [[nodiscard]] uint steps_to_run() const { return until_ - after_; }
  [[nodiscard]] virtual uint epochs_before(std::uint64_t number) const = 0;

  [[nodiscard]] uint columns() const { return columns_; }
  [[nodiscard]] uint samples(Phase set) const { return samples_.at(set); }
  // The samples that this epoch passes through the net. A short batch may be dropped, and with `steps` the last epoch
  // may end early.
  [[nodiscard]] uint samples_in(uint epoch, Phase set) const {
    return set == kTraining ? trained_in(epoch) : samples(set);
  }

  [[nodiscard]] virtual Pass pass(std::uint64_t number) const = 0;
  // The samples that the pass's epoch has trained on before it.
  [[nodiscard]] virtual uint trained_before(std::uint64_t number) const = 0;
  // The samples of the unit's passes before this one, through all phases and epochs. The number may be end_pass().
  [[nodiscard]] double samples_before(std::uint64_t number) const;

  // Fills in all but the range of lanes, the position and the slot.
  [[nodiscard]] nn::PassInfo info_of(const Pass& pass) const;

 protected:
  BatchSchedule(const TrainUnit& unit, std::array<uint, kSets> sets, std::uint64_t all_steps);

  [[nodiscard]] uint batch_count(Phase set) const {
    return nn::divide_up(set == kTraining ? trained_in_epoch_ : samples(set), batch_);
  }
  [[nodiscard]] uint scoring_passes() const { return batch_count(kHoldout) + batch_count(kTest); }
  [[nodiscard]] Pass batch_of(Pass pass, Phase set) const;
  // The samples of the run's first so many steps.
  [[nodiscard]] std::uint64_t trained_through(std::uint64_t step) const {
    return step / batch_count(kTraining) * trained_in_epoch_ + step % batch_count(kTraining) * batch_;
  }
  // The pass of the step after so many.
  [[nodiscard]] Pass step_after(uint steps) const {
    const uint batches = batch_count(kTraining);
    return batch_of({.epoch = steps / batches, .batch_number = steps % batches, .step = steps + 1}, kTraining);
  }
  [[nodiscard]] virtual uint trained_in(uint epoch) const = 0;
  [[nodiscard]] virtual bool scores_before_training() const = 0;

  std::array<uint, kSets> samples_;
  uint trained_in_epoch_;
  uint batch_;
  uint columns_;
  uint steps_;
  uint after_;  // the unit does the steps after this one, up to and including the next
  uint until_;
  uint epochs_ = 1;
  uint epoch_steps_ = 0;

 private:
  [[nodiscard]] double samples_of_run_before(std::uint64_t number) const;

  nn::Optimizer optimizer_;
  nn::RateSchedule rates_;
};

// For a worker's leg of a round, a RoundSchedule. For any other unit, an EpochSchedule.
std::unique_ptr<const BatchSchedule> schedule_of(const TrainUnit& unit);

}  // namespace burro::train
