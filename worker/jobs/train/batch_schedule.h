// The passes of a training run, in order. Each epoch trains, tests on the held-out samples and on the test set, and
// ends. A pass's number alone says where a run stands, and means the same in a run of more epochs.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/nn/op.h"
#include "nn/graph/random_streams.h"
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
  explicit BatchSchedule(const TrainUnit& unit) : optimizer_{unit.optimizer}, schedule_{unit.schedule} {
    samples_[kHoldout] = static_cast<uint>(unit.held_out_samples());
    samples_[kTraining] = static_cast<uint>(unit.data.train.x.count) - samples_[kHoldout];
    samples_[kTest] = unit.data.test ? static_cast<uint>(unit.data.test->x.count) : 0;
    trained_in_epoch_ = static_cast<uint>(unit.samples_per_epoch());
    batch_ = std::min(unit.batch, samples_[kTraining]);
    steps_ = unit.steps.value_or(unit.epochs * batch_count(kTraining));
    epochs_ = nn::divide_up(steps_, batch_count(kTraining));
  }

  [[nodiscard]] uint epochs() const { return epochs_; }
  [[nodiscard]] uint steps() const { return steps_; }
  [[nodiscard]] uint columns() const { return nn::columns_for(batch_); }
  [[nodiscard]] uint samples(Phase set) const { return samples_.at(set); }

  // The samples that this epoch passes through the net. A short batch may be dropped, and with `steps` the last epoch
  // may end early.
  [[nodiscard]] uint samples_in(uint epoch, Phase set) const {
    if (set != kTraining) return samples(set);
    const std::uint64_t steps_left = steps_ - epoch * batch_count(kTraining);
    return static_cast<uint>(std::min<std::uint64_t>(trained_in_epoch_, steps_left * batch_));
  }

  [[nodiscard]] std::uint64_t passes() const { return steps_ + std::uint64_t{epochs_} * passes_after_training(); }
  [[nodiscard]] std::uint64_t last_training_pass() const { return passes() - passes_after_training() - 1; }

  [[nodiscard]] Pass pass(std::uint64_t number) const {
    const std::uint64_t of_epoch = std::uint64_t{batch_count(kTraining)} + passes_after_training();
    Pass pass{.epoch = static_cast<uint>(number / of_epoch), .batch_number = static_cast<uint>(number % of_epoch)};
    pass.step = pass.epoch * batch_count(kTraining);
    for (const Phase set : {kTraining, kHoldout, kTest}) {
      const uint count = nn::divide_up(samples_in(pass.epoch, set), batch_);
      if (set == kTraining) pass.step += std::min(pass.batch_number + 1, count);
      if (pass.batch_number < count) {
        pass.phase = set;
        pass.position = pass.batch_number * batch_;
        pass.live = std::min(batch_, samples(set) - pass.position);
        return pass;
      }
      pass.batch_number -= count;
    }
    pass.phase = kEpochEnd;
    return pass;
  }

  // The samples of all passes before this one, through all phases and epochs. The number may be passes().
  [[nodiscard]] double samples_before(std::uint64_t number) const {
    const Pass next = pass(std::min(number, passes() - 1));
    double done = next.epoch * (1.0 * trained_in_epoch_ + samples(kHoldout) + samples(kTest)) + next.position;
    for (const Phase set : {kTraining, kHoldout, kTest}) {
      if (set < next.phase) done += samples_in(next.epoch, set);
    }
    return done;
  }

  // Fills in all but the range of lanes, the position and the slot.
  [[nodiscard]] nn::Launch launch_for(const Pass& pass) const {
    nn::Launch launch{.step = pass.step, .live = pass.live, .draw = nn::kFirstTestDraw + pass.batch_number};
    if (pass.phase != kTraining) return launch;
    launch.draw = pass.step - 1;
    optimizer_.prepare_step(launch, pass.step, schedule_.rate_at(optimizer_.rate, pass.epoch, pass.step, steps_));
    return launch;
  }

 private:
  [[nodiscard]] uint batch_count(Phase set) const {
    return nn::divide_up(set == kTraining ? trained_in_epoch_ : samples(set), batch_);
  }
  [[nodiscard]] uint passes_after_training() const { return batch_count(kHoldout) + batch_count(kTest) + 1; }

  nn::Optimizer optimizer_;
  nn::RateSchedule schedule_;
  std::array<uint, kSets> samples_{};
  uint trained_in_epoch_ = 0;
  uint batch_ = 0;
  uint epochs_ = 0;
  uint steps_ = 0;
};

}  // namespace burro::train
