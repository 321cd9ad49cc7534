// Every kernel against its twin, op by op, in whole training runs.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "kernels/nn/twin/product_trial.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tests/kernels/nn/cases.h"
#include "worker/run/target_choice.h"
#include "workunits/train/limits.h"

namespace burro::test {
namespace {

void compare_sizes(TestBench& bench, std::initializer_list<unsigned> sizes) {
  for (const unsigned size : sizes) compare_nets(bench, size, size);
  expect_every_kernel_was_compared(bench);
}

void compare_unit(TestBench& bench, Shape input, const std::string& netdef, unsigned batch, std::string_view loss) {
  SCOPED_TRACE(netdef);
  EXPECT_EQ(train_on(made_up_unit(input, netdef, batch, loss), bench.lockstep()).diverged_step, 0U);
}

// One for each optimizer.
constexpr std::initializer_list<unsigned> kFewSizes{1, 2, 3, 4, 5, 6, 7};

TEST(KernelsOnDevice, MatchTheTwinAtEachSizeFrom1To17) {
  TestBench bench{test_target()};
  compare_sizes(bench, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17});
}

TEST(KernelsOnDevice, MatchTheTwinInTheWidestVectors) {
  TestBench bench{test_target(), nn::kWidestVector};
  for (const unsigned size : kFewSizes) compare_nets(bench, size, size < 5 ? size + 13 : size + 26);
  // A GPU takes vectors only for a large op.
  if (test_device_is_named()) compare_nets(bench, 16, 5000);
  expect_every_kernel_was_compared(bench);
}

TEST(KernelsOnDevice, MatchTheTwinOnBothSidesOfTheirLongSumsEdges) {
  TestBench bench{test_target()};
  // Sums over a channel get a second stage, and then the distance's groups get longer.
  for (const unsigned width : {2048, 2049}) compare_unit(bench, {2, 1, width}, "bn-prelu-gap", 3, "l2");
  for (const unsigned width : {8192, 8193}) compare_unit(bench, {2, 1, width}, "prelu", 3, "l1");
  compare_unit(bench, {1, 35, 34}, "prelu", 2, "mix");
  compare_unit(bench, {2, 24, 25}, "gn1-2c2{groups=2}", 5, "l2");
  compare_unit(bench, {1, 1, 333}, "embed40{tokens=3}-ln", 5, kByPosition);
  compare_unit(bench, {200}, "200n-3n", 2, "cross_entropy");
}

TEST(KernelsOnDevice, MatchTheTwinUnderAnyWorkGroupLimit) {
  for (const std::size_t limit : {1, 64, 256}) {
    SCOPED_TRACE(limit);
    Target target = test_target();
    target.device->max_group_size = std::min(limit, target.device->max_group_size);
    TestBench bench{target};
    compare_sizes(bench, {4, 11});
  }
}

bool flushes_subnormals(TestBench& bench) {
  const std::unique_ptr<nn::Engine> engine = bench.engine();
  engine->allocate(sizeof(nn::Status), "the status");
  const nn::Tensor parts = upload(*engine, std::vector(8, 1e-40F));
  const nn::Tensor sums = upload(*engine, std::vector(4, 1.0F));
  const nn::SplitKReduce reduce{
      .parts = 2, .part_stride = 4, .row_length = nn::divisor(1), .epilogue = {.action = nn::kKeepRaw}};
  run_whole(*engine, {"reduce_parts", reduce, {parts, parts}, {sums}, 4});
  return download(*engine, sums).front() == 0;
}

// The squares of these gradients lie around the floor of the second moments, and the losses' terms around their own.
void compare_near_the_floors(TestBench& bench) {
  for (const char* optimizer : {R"({"name": "adam", "epsilon": 1e-18, "beta2": 0.9999999})",
                                R"({"name": "adadelta", "epsilon": 1e-18, "rho": 1e-6, "weight_decay": 1e-12})"}) {
    for (const float scale : {0x1p-18F, 0x1p-36F}) {
      TrainUnit unit = made_up_unit({1, 3, 3}, "2c3z-lrelu{slope=1e-12}-tanh-bn-1c1-elu", 4, "mix");
      for (float& value : unit.data.train.x.floats) value *= scale;
      for (auto& [name, tensor] : unit.start.tensors) {
        for (float& value : tensor.values) value *= name.ends_with("bias") ? scale : 1;
      }
      unit.optimizer = optimizer_from(optimizer);
      unit.epochs = 2;
      EXPECT_EQ(train_on(unit, bench.lockstep()).diverged_step, 0U);
    }
  }
}

TEST(KernelsOnDevice, MatchTheTwinNearTheFloors) {
  TestBench bench{test_target()};
  compare_near_the_floors(bench);
}

class FlushingPocl : public testing::Test {
 protected:
  FlushingPocl() { setenv(kVariable, "-cl-denorms-are-zero", /*replace=*/1); }
  ~FlushingPocl() override { unsetenv(kVariable); }

  static constexpr const char* kVariable = "POCL_EXTRA_BUILD_FLAGS";
};

TEST_F(FlushingPocl, MatchesTheTwin) {
  if (test_device_is_named()) GTEST_SKIP() << "another device was asked for";
  Target target = test_target();
  target.cache_folder.clear();  // the flag is in none of its keys
  TestBench bench{target};
  ASSERT_TRUE(flushes_subnormals(bench));
  compare_sizes(bench, kFewSizes);
  compare_near_the_floors(bench);
}

// Mesa's CPU device has no vectors or fma of its own, and silently ends a work-item's loops after 65,535 turns in all.
Target mesa_unless_named() { return test_device_is_named() ? test_target() : choose_target("llvmpipe"); }

TEST(MesaOnDevice, MatchesTheTwin) {
  TestBench bench{mesa_unless_named()};
  compare_sizes(bench, kFewSizes);
  compare_near_the_floors(bench);
}

TEST(MesaOnDevice, FinishesTheLongestPartOfAProduct) {
  const unsigned longest =
      nn::Convolution{.samples = 4096, .channels = 1 << 18, .filters = 1024}.product(nn::kForward).part_depth;
  ASSERT_EQ(longest, 4096U);
  TestBench bench{mesa_unless_named()};
  // One channel and one filter make the runs as short, and so the turns as many, as they can be.
  const std::array<nn::Convolution, 3> convolutions{
      {{.height = 64, .width = 64, .filter_height = 64, .filter_width = 64},
       {.filter_height = 16, .filter_width = 16, .padding_y = 15, .padding_x = 15},
       {.height = 32, .width = 32, .has_bias = true}}};
  for (const unsigned direction : kDirections) {
    const std::unique_ptr<nn::Engine> engine = bench.lockstep();
    engine->allocate(sizeof(nn::Status), "the status");
    nn::Op op = nn::ProductTrial{*engine, convolutions.at(direction), direction}.op();
    nn::Product product = *op.arguments.as<nn::Product>();
    ASSERT_EQ(product.depth, longest);
    product.part_depth = longest;
    op.arguments = product;
    run_whole(*engine, op);
  }
}

TEST(MesaOnDevice, FinishesTheLongestLoopsOfLayers) {
  TestBench bench{mesa_unless_named()};
  compare_unit(bench, {kMaxClasses}, "elu", 3, "cross_entropy");
  compare_unit(bench, {1, kMaxWindow, kMaxWindow}, "prelu-mp" + std::to_string(kMaxWindow), 3, "l2");
  compare_unit(bench, {1, 1, kMaxSide}, "elu-flip-gap", 3, "l2");
  compare_unit(bench, {1, kMaxSide, 1}, "gap", 3, "l2");
  compare_unit(bench, {1, 1, 2}, fmt::format("embed{}{{tokens=2}}", kMaxClasses), 3, kByPosition);
  compare_unit(bench, {1, 1, kMaxSide}, "embed2{tokens=1}", 3, kByPosition);
  compare_unit(bench, {2, 1, 1}, "pos", kMaxBatch, "l2");
  static_assert(kMaxGroupTaps == kMaxWindow * kMaxWindow);
  compare_unit(bench, {2, kMaxWindow, kMaxWindow}, fmt::format("prelu-2c{}{{groups=2}}", kMaxWindow), 1, "l2");
  compare_attention(bench, {1, 1, kMaxHeadSize, nn::kAttentionSpan});
  compare_attention_in_bytes(bench, {1, 1, kMaxHeadSize, 2 * nn::kAttentionBlock});
  compare_attention_in_bytes(bench, {1, 1, 32, 9 * nn::kAttentionBlock});
}

// A unit that reaches these lengths would take gigabytes, so these ops have few lanes, and sum ones.
TEST(MesaOnDevice, FinishesTheLongestSums) {
  constexpr unsigned kTurns = kMaxBatchPixels / 4096;  // the parts of a product, or the turns of a channel's lane
  static_assert(kTurns >= kMaxSampleSize / 1024, "the rows in a group of the distance");
  TestBench bench{mesa_unless_named()};
  const std::unique_ptr<nn::Engine> engine = bench.engine();
  engine->allocate(sizeof(nn::Status), "the status");
  const nn::Tensor ones = upload(*engine, std::vector(std::size_t{kTurns} * nn::kChannelLanes, 1.0F));
  const nn::Tensor zeros = upload(*engine, std::vector(std::size_t{kTurns} * 4, 0.0F));
  const nn::Tensor gradient = upload(*engine, std::vector<float>(std::size_t{kTurns} * 4));
  const auto sum_of = [&](nn::Op op) {
    const nn::Tensor sums = upload(*engine, std::vector(2 * nn::kChannelLanes, 0.0F));
    op.outputs.insert(op.outputs.begin(), sums);
    run_whole(*engine, op, {.live = 4});
    return download(*engine, sums).front();
  };
  const nn::Divisor four = nn::divisor(4);
  const nn::SplitKReduce reduce{
      .parts = kTurns, .part_stride = 4, .row_length = four, .epilogue = {.action = nn::kKeepRaw}};
  EXPECT_EQ(sum_of({"reduce_parts", reduce, {ones, ones}, {}, 4}), kTurns);
  const nn::ChannelSums channel{nn::kSlopeSums, 1, kTurns * nn::kChannelLanes, nn::divisor(nn::kChannelLanes), four};
  EXPECT_EQ(sum_of({"channel_sums", channel, {ones, ones, ones}, {}, nn::kChannelLanes}), kTurns);
  const nn::Score score{.rows = kTurns, .columns = four, .groups = 1, .absolute_weight = 1};
  EXPECT_EQ(sum_of({"measure_distance", score, {ones, zeros, zeros}, {gradient}, 4}), kTurns);

  // The last input lies under every window of the largest pool, if its stride is 1.
  const nn::Grid grid{four, nn::divisor(kMaxWindow), nn::divisor(kMaxWindow)};
  const nn::Pool pool{grid, grid, kMaxWindow, kMaxWindow, nn::divisor(1), nn::divisor(1)};
  constexpr unsigned kLanes = 4 * kMaxWindow * kMaxWindow;
  const nn::Launcher launcher = engine->prepare({"pool_backward", pool, {ones, ones, ones}, {gradient}, kLanes});
  launcher.run(launcher.pieces - 1, launcher.pieces);
  EXPECT_EQ(download(*engine, gradient).at(kLanes - 1), 1);
}

}  // namespace
}  // namespace burro::test
