// Attention's kernels in both their forms, against the twin.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "kernels/nn/device/tiled_kernels.h"
#include "tests/harness/property.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tests/kernels/nn/cases.h"
#include "worker/run/target_choice.h"

namespace burro::test {
namespace {

void compare_around_the_edges(TestBench& bench, unsigned head_size) {
  for (const unsigned positions : {1, 16, 63, 65, 256, 257, 530}) {
    for (const bool is_causal : {false, true})
      compare_attention(bench, {1, positions < 100 ? 2U : 1U, head_size, positions, is_causal});
  }
}

TEST(AttentionOnDevice, MatchesTheTwinAroundItsBlocksAndSpans) {
  for (const Target& target : {test_target(), choose_target("cpu")}) {
    TestBench bench{target};
    compare_around_the_edges(bench, 3);
    compare_transformer_with_positions_last(bench, 80);
  }
}

TEST(AttentionOnDevice, MatchesTheTwinInBytes) {
  for (const Target& target : {test_target(), choose_target("cpu")}) {
    TestBench bench{target};
    for (const bool is_causal : {false, true}) {
      for (const unsigned positions : {1, 63, 65, 200})
        compare_attention_in_bytes(bench, {2, 2, 5, positions, is_causal});
      for (const unsigned head_size : {32, 64, 70, 128, 256})
        compare_attention_in_bytes(bench, {1, 1, head_size, 128, is_causal});
    }
  }
}

// PoCL 3.1's optimiser miscompiles the backward kernel, which Burro never gives to a CPU.
class TiledAttention : public testing::TestWithParam<unsigned> {
 protected:
  TiledAttention() { setenv(kVariable, "-cl-opt-disable", /*replace=*/1); }
  ~TiledAttention() override { unsetenv(kVariable); }

  static constexpr const char* kVariable = "POCL_EXTRA_BUILD_FLAGS";
};

INSTANTIATE_TEST_SUITE_P(, TiledAttention, testing::Values(5, 40), testing::PrintToStringParamName());

TEST_P(TiledAttention, MatchesTheTwin) {
  Target target = test_target();
  target.cache_folder.clear();  // the flag is in none of its keys
  target.device->type = DeviceType::kGpu;
  if (GetParam() > 16) target.device->vendor = "NVIDIA";
  TestBench bench{target};
  compare_around_the_edges(bench, GetParam());
  compare_attention(bench, {37, 1, GetParam(), 5});
  if (GetParam() < 16) compare_transformer_with_positions_last(bench, 272, GetParam());
  EXPECT_THAT(bench.tiled(), testing::IsSupersetOf({"attend", "attend_backward"}));
}

TEST(Attention, NeedsMemoryInProportionToItsContext) {
  const auto bytes_for = [](unsigned context) {
    const train::TrainingSetup setup{made_up_unit({1, 1, context}, "embed8-attn4{causal}", 4, kByPosition)};
    return setup.plan(/*streams=*/true).buffers.total_bytes();
  };
  EXPECT_LT(bytes_for(8192), 4 * bytes_for(2048));
}

// Scores that overflow must stop a run at the same step, whichever positions a kernel skips.
TEST(Attention, EndsAlikeOnEveryEngineWhenItsScoresOverflow) {
  check_property(20, [] {
    TrainUnit unit = made_up_unit({2, 1, pick_small(1, 70)}, "attn2{causal,nobias}", 1, "l1");
    const int exponent = static_cast<int>(pick(60, 66));
    for (float& value : unit.data.train.x.floats) value = std::ldexp(value, exponent);
    EXPECT_EQ(train_on(unit, nn::make_engine(choose_target("cpu:1"), 4)).answer, train_on(unit).answer);
  });
}

}  // namespace
}  // namespace burro::test
