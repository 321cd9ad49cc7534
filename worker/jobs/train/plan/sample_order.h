// Which samples are held out, and in what order the others are trained on.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "nn/graph/random_streams.h"
#include "worker/jobs/train/plan/batch_schedule.h"

namespace burro::train {

class SampleOrder {
 public:
  SampleOrder(const TrainUnit& unit, const BatchSchedule& batches) : seed_{unit.seed}, shuffles_{unit.shuffle} {
    for (const Phase set : {kTraining, kHoldout, kTest}) starts_[set + 1] = starts_[set] + batches.samples(set);
    Partition partition = unit.partition();
    if (unit.leg && unit.leg->is_of_round()) partition = share_of(partition, *unit.leg, batches.samples(kHoldout));
    order_ = for_training_ = std::move(partition.training);
    order_.insert(order_.end(), partition.held_out.begin(), partition.held_out.end());
    order_.resize(starts_.back());
    std::iota(order_.begin() + starts_[kTest], order_.end(), 0);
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
    shuffle_numbers({order_.data(), for_training_.size()}, nn::random_stream(seed_, nn::kShuffleStream), epoch);
    return true;
  }

 private:
  // A worker trains on the samples whose places are its number modulo the workers. The scored ones are evenly spread.
  static Partition share_of(const Partition& all, const Leg& leg, std::uint64_t scored) {
    Partition share;
    for (std::size_t i = leg.worker; i < all.training.size(); i += leg.workers)
      share.training.push_back(all.training[i]);
    for (std::uint64_t i = 0; i < scored; ++i) share.held_out.push_back(all.held_out[i * all.held_out.size() / scored]);
    return share;
  }

  std::uint64_t seed_;
  bool shuffles_;
  std::optional<uint> epoch_;
  std::array<uint, kSets + 1> starts_{};
  std::vector<uint> for_training_;  // ascending
  std::vector<uint> order_;
};

}  // namespace burro::train
