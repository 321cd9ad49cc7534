#include "worker/jobs/train/plan/sample_order.h"

#include <algorithm>
#include <numeric>

#include "nn/graph/random_streams.h"

namespace burro::train {
namespace {

// A worker trains on the samples whose places are its number modulo the workers. Of a corpus it takes as many, but in
// one stretch. The scored ones are evenly spread.
Partition share_of(const Partition& all, const TrainUnit& unit, const BatchSchedule& batches) {
  const Leg& leg = unit.leg.value();
  const std::uint64_t count = all.training.size();
  const std::uint64_t stretch =
      leg.worker * (count / leg.workers) + std::min<std::uint64_t>(leg.worker, count % leg.workers);
  const std::uint64_t scored = batches.samples(kHoldout);
  Partition share;
  for (std::uint64_t i = 0; i < batches.samples(kTraining); ++i)
    share.training.push_back(all.training[unit.data.train.x.corpus ? stretch + i : leg.worker + i * leg.workers]);
  for (std::uint64_t i = 0; i < scored; ++i) share.held_out.push_back(all.held_out[i * all.held_out.size() / scored]);
  return share;
}

}  // namespace

SampleOrder::SampleOrder(const TrainUnit& unit, const BatchSchedule& batches)
    : seed_{unit.seed}, shuffles_{unit.shuffle} {
  if (unit.data.train.x.corpus) block_ = kBlockTokens / unit.data.context;
  for (const Phase set : {kTraining, kHoldout, kTest}) starts_[set + 1] = starts_[set] + batches.samples(set);
  Partition partition = unit.partition();
  if (unit.leg && unit.leg->is_of_round()) partition = share_of(partition, unit, batches);
  order_.resize(starts_.back());
  for_training_ = std::move(partition.training);
  std::ranges::copy(for_training_, order_.begin());
  std::ranges::copy(partition.held_out, order_.begin() + starts_[kHoldout]);
  std::iota(order_.begin() + starts_[kTest], order_.end(), 0);
}

bool SampleOrder::arrange(uint epoch) {
  if (!shuffles_ || epoch_ == epoch) return false;
  epoch_ = epoch;
  const nn::RandomStream stream = nn::random_stream(seed_, nn::kShuffleStream);
  std::vector<uint> blocks(for_training_.back() / block_ + 1);
  std::iota(blocks.begin(), blocks.end(), 0);
  shuffle_numbers(blocks, stream, ~epoch);
  auto next = order_.begin();
  for (const std::uint64_t block : blocks) {
    const auto first = next;
    next = std::copy(std::ranges::lower_bound(for_training_, block * block_),
                     std::ranges::lower_bound(for_training_, (block + 1) * block_), first);
    shuffle_numbers({first, next}, stream, epoch);
  }
  return true;
}

}  // namespace burro::train
