#include "worker/jobs/train/plan/shard_use.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "worker/jobs/train/plan/sample_order.h"

namespace burro::train {
namespace {

// Ten shards of a block each, of which the last is held out. No file exists. An epoch has 9 * 32 steps.
TrainUnit unit_of_ten_blocks() {
  Json shards;
  for (int i = 0; i < 10; ++i)
    shards.push_back({{"file", fmt::format("s{}", i)},
                      {"tokens", kBlockTokens + (i == 9 ? 1 : 0)},
                      {"highest", 3},
                      {"digest", "d"}});
  const Json data{{"tokens", shards}, {"context", 16384}, {"holdout", "0.1"}};
  return TrainUnit::parse({{"data", data}, {"net", "embed4-4c1"}, {"batch", 128}, {"epochs", 2}},
                          [](const std::string& /*name*/) { return std::filesystem::path{}; });
}

TEST(ShardUse, AnEpochTakesEachSampleOnceAndEachBlockInOnePiece) {
  const TrainUnit unit = unit_of_ten_blocks();
  SampleOrder order{unit, *schedule_of(unit)};
  std::set<std::vector<uint>> orders_of_blocks;
  for (uint epoch = 0; epoch < 3; ++epoch) {
    order.arrange(epoch);
    const std::span<const uint> samples = order.of(kTraining);
    EXPECT_EQ(std::set(samples.begin(), samples.end()).size(), 9 * 4096U);
    EXPECT_FALSE(std::ranges::is_sorted(samples.first(4096)));
    std::vector<uint> blocks;
    for (const uint sample : samples) {
      if (blocks.empty() || blocks.back() != sample / 4096) blocks.push_back(sample / 4096);
    }
    EXPECT_THAT(blocks, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
    orders_of_blocks.insert(blocks);
  }
  EXPECT_EQ(orders_of_blocks.size(), 3U);
}

// A block's last target is the first token of the next.
TEST(ShardUse, ALegReadsTheShardsOfItsBlocksAndAWorkerThoseOfItsStretch) {
  TrainUnit unit = unit_of_ten_blocks();
  EXPECT_THAT(unread_shards(unit), testing::IsEmpty());
  unit.leg = {.after = 32, .until = 64};
  EXPECT_EQ(unread_shards(unit).size(), 8U);
  unit.leg = {.after = 287, .until = 288};
  EXPECT_FALSE(unread_shards(unit).contains("s9"));
  unit.leg = {.until = 96, .workers = 3, .worker = 1};
  EXPECT_THAT(unread_shards(unit), testing::ElementsAre("s0", "s1", "s2", "s7", "s8", "s9"));
}

}  // namespace
}  // namespace burro::train
