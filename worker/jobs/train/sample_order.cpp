#include "worker/jobs/train/sample_order.h"

#include <algorithm>
#include <numeric>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"

namespace burro::train {
namespace {

// Fisher and Yates' shuffle. The standard library's may differ from one version to the next.
void shuffle(std::span<uint> numbers, nn::RandomStream stream, uint draw) {
  for (uint i = 1; i < numbers.size(); ++i) {
    const nn::RandomWords words = nn::philox(stream, draw, 0, i);
    std::swap(numbers[i], numbers[(nn::widened(words.b) << 32 | words.a) % (i + 1)]);
  }
}

}  // namespace

SampleOrder::SampleOrder(const TrainUnit& unit, const BatchSchedule& batches)
    : seed_{unit.seed}, shuffles_{unit.shuffle} {
  for (const Phase set : {kTraining, kHoldout, kTest}) starts_[set + 1] = starts_[set] + batches.samples(set);
  order_.resize(starts_.back());
  const auto held_out = order_.begin() + starts_[kHoldout];
  const auto test = order_.begin() + starts_[kTest];
  std::iota(order_.begin(), test, 0);
  std::iota(test, order_.end(), 0);
  if (held_out != test) {
    shuffle({order_.begin(), test}, nn::random_stream(seed_, nn::kHoldoutStream), 0);
    std::sort(order_.begin(), held_out);
    std::sort(held_out, test);
  }
  for_training_.assign(order_.begin(), held_out);
}

std::span<const uint> SampleOrder::of(Phase set) const {
  return std::span{order_}.subspan(starts_.at(set), starts_.at(set + 1) - starts_.at(set));
}

bool SampleOrder::arrange(uint epoch) {
  if (!shuffles_ || epoch_ == epoch) return false;
  epoch_ = epoch;
  std::copy(for_training_.begin(), for_training_.end(), order_.begin());
  shuffle({order_.data(), for_training_.size()}, nn::random_stream(seed_, nn::kShuffleStream), epoch);
  return true;
}

}  // namespace burro::train
