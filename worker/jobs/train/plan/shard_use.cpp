#include "worker/jobs/train/plan/shard_use.h"

#include <algorithm>

#include "worker/jobs/train/plan/sample_order.h"

namespace burro::train {
namespace {

// A shard of the training corpus or of the held-out one.
using ShardPlace = std::pair<const Corpus*, std::size_t>;

std::set<ShardPlace> shards_read_by(const TrainUnit& unit) {
  const auto batches = schedule_of(unit);
  SampleOrder order{unit, *batches};
  std::set<ShardPlace> read;
  const auto add = [&](Phase set, std::span<const uint> samples) {
    const Corpus& corpus = *(set == kTraining ? unit.data.train : unit.data.split_with_holdout()).x.corpus;
    for (const std::uint64_t sample : samples) {
      const std::size_t last = corpus.shard_at((sample + 1) * unit.data.context);
      for (std::size_t shard = corpus.shard_at(sample * unit.data.context); shard <= last; ++shard)
        read.emplace(&corpus, shard);
    }
  };
  for (std::uint64_t number = batches->first_pass(); number < batches->end_pass(); ++number) {
    const Pass pass = batches->pass(number);
    if (pass.phase == kTraining) order.arrange(pass.epoch);
    if (pass.phase != kEpochEnd) add(pass.phase, order.of(pass.phase).subspan(pass.position, pass.live));
  }
  if (unit.ends_with_class_scores()) add(kHoldout, order.of(kHoldout));
  return read;
}

}  // namespace

std::set<std::string> unread_shards(const TrainUnit& unit) {
  std::set<std::string> names;
  if (!unit.data.train.x.corpus) return names;
  for (const Samples* samples : unit.data.all_samples()) {
    for (const Shard& shard : samples->corpus->shards()) names.insert(shard.name);
  }
  for (const auto& [corpus, shard] : shards_read_by(unit)) names.erase(corpus->shards()[shard].name);
  return names;
}

void require_shards(const TrainUnit& unit) {
  if (!unit.data.train.x.corpus || std::ranges::all_of(unit.data.all_samples(), &Samples::has_values)) return;
  for (const auto& [corpus, shard] : shards_read_by(unit)) corpus->require_shard(shard);
}

}  // namespace burro::train
