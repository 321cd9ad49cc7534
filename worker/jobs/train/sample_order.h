// Which samples are held out, and in what order the others are trained on.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"
#include "worker/jobs/train/batch_schedule.h"

namespace burro::train {

class SampleOrder {
 public:
  SampleOrder(const TrainUnit& unit, const BatchSchedule& batches) : seed_{unit.seed}, shuffles_{unit.shuffle} {
    for (const Phase set : {kTraining, kHoldout, kTest}) starts_[set + 1] = starts_[set] + batches.samples(set);
    order_.resize(starts_.back());
    const auto held_out = order_.begin() + starts_[kHoldout];
    const auto test = order_.begin() + starts_[kTest];
    std::iota(order_.begin(), test, 0);
    std::iota(test, order_.end(), 0);
    // Neighbouring samples of a text are alike, so its holdout is its end.
    if (held_out != test && unit.data.context == 0) {
      shuffle({order_.begin(), test}, nn::random_stream(seed_, nn::kHoldoutStream), 0);
      std::sort(order_.begin(), held_out);
      std::sort(held_out, test);
    }
    for_training_.assign(order_.begin(), held_out);
  }

  // Numbers of samples: those for training, then the held-out ones, then those of the test set.
  [[nodiscard]] const std::vector<uint>& all() const { return order_; }
  [[nodiscard]] uint start_of(Phase set) const { return starts_.at(set); }

  [[nodiscard]] std::span<const uint> of(Phase set) const {
    return std::span{order_}.subspan(starts_.at(set), starts_.at(set + 1) - starts_.at(set));
  }

  // Puts the training samples in this epoch's order, which owes nothing to earlier epochs. False if nothing changed.
  bool arrange(uint epoch) {
    if (!shuffles_ || epoch_ == epoch) return false;
    epoch_ = epoch;
    std::copy(for_training_.begin(), for_training_.end(), order_.begin());
    shuffle({order_.data(), for_training_.size()}, nn::random_stream(seed_, nn::kShuffleStream), epoch);
    return true;
  }

 private:
  // Fisher and Yates' shuffle. The standard library's may differ from one version to the next.
  static void shuffle(std::span<uint> numbers, nn::RandomStream stream, uint draw) {
    for (uint i = 1; i < numbers.size(); ++i) {
      const nn::RandomWords words = nn::philox(stream, draw, 0, i);
      std::swap(numbers[i], numbers[(nn::widened(words.b) << 32 | words.a) % (i + 1)]);
    }
  }

  std::uint64_t seed_;
  bool shuffles_;
  std::optional<uint> epoch_;
  std::array<uint, kSets + 1> starts_{};
  std::vector<uint> for_training_;  // ascending
  std::vector<uint> order_;
};

}  // namespace burro::train
