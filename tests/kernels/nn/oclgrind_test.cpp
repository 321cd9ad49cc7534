// Oclgrind emulates a device, and logs every bad access, data race and misused call.
#include <gmock/gmock.h>

#include "kernels/nn/byte_attention.h"
#include "kernels/nn/device/device_engine.h"
#include "tests/harness/paths.h"
#include "tests/harness/program_fixture.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tests/kernels/nn/cases.h"
#include "worker/jobs/train/loop/kernel_trials.h"

namespace burro::test {
namespace {

// These are small enough for it. ctest runs them only through the tests at the end.
Target target_without_cache() {
  Target target = test_target();
  target.cache_folder.clear();  // Oclgrind's build options are in none of its keys
  return target;
}

TEST(ForOclgrind, Layers) {
  Target target = target_without_cache();
  // A CPU gets vectors, whose loads reach the farthest, even for small ops.
  target.device->type = DeviceType::kCpu;
  target.device->float_lanes = nn::kNarrowestVector;
  TestBench bench{target};
  compare_nets(bench, 2, 1);
  // An emulator has time for only one op of each further kernel, on floats and on halves.
  std::set<std::pair<std::string_view, bool>> seen;
  for (const std::string_view kernel : bench.compared()) seen.emplace(kernel, false);
  const auto is_new = [&](const nn::Op& op) { return seen.emplace(op.kernel, op.has_halves()).second; };
  for (TrainUnit unit : train::rarer_units()) {
    unit.epochs = 1;
    train_on(unit, bench.lockstep_if(is_new));
  }
  expect_every_kernel_was_compared(bench);
}

TEST(ForOclgrind, Tilings) {
  TestBench bench{target_without_cache()};
  // One of each kind: the last, which is the smallest.
  std::map<std::tuple<bool, nn::uint, bool, bool>, nn::Tiling> kinds;
  for (const std::vector<nn::Tiling>& list : {nn::solo_tilings(), nn::group_tilings()}) {
    for (const nn::Tiling& tiling : list)
      kinds[{tiling.is_solo(), tiling.lanes, tiling.slices > 1, tiling.is_plain}] = tiling;
  }
  for (const auto& [kind, tiling] : kinds) {
    // It has padding, its sums over taps are cut, and it fills no tile.
    const nn::Convolution padded{.samples = column_step(tiling),
                                 .channels = 15,
                                 .filters = 3,
                                 .filter_height = 3,
                                 .filter_width = 3,
                                 .padding_y = 1,
                                 .padding_x = 1,
                                 .has_bias = true};
    const nn::Convolution convolution =
        tiling.is_plain ? nn::Convolution{.samples = 16, .channels = 16, .filters = 16, .has_bias = true} : padded;
    bool is_used = false;
    for (const unsigned direction : kDirections) is_used |= compare_product(bench, tiling, convolution, direction);
    EXPECT_TRUE(is_used) << tiling.name();
  }
}

TEST(ForOclgrind, TiledKernels) {
  Target target = target_without_cache();
  target.device->type = DeviceType::kGpu;
  TestBench bench{target};
  compare_attention(bench, {1, 1, 3, 70, /*is_causal=*/true});
  EXPECT_THAT(bench.tiled(), testing::IsSupersetOf({"attend", "attend_backward"}));
  compare_transformer_with_positions_last(bench, 16);
}

// Their instructions are those of stand_in_instructions.cl.
TEST(ForOclgrind, IntegerPaths) {
  TestBench bench{target_without_cache()};
  for (const IntegerPath path : {IntegerPath::kMma, IntegerPath::kAmd, IntegerPath::kPortable}) {
    const nn::Tiling tiling = nn::integer_tilings(path, /*is_for_gpu=*/true).back();
    const nn::Convolution c{.samples = 20,
                            .channels = 35,
                            .width = 2,
                            .filters = 35,
                            .filter_width = 2,
                            .padding_x = 1,
                            .has_bias = true,
                            .operands = nn::ElementType::kI8x4};
    for (const unsigned direction : kDirections) EXPECT_TRUE(compare_product(bench, tiling, c, direction));
  }
}

// Likewise.
TEST(ForOclgrind, AttentionOnTensorCores) {
  Target target = target_without_cache();
  target.device->type = DeviceType::kGpu;
  target.device->nvidia_capability = 80;
  target.replays = false;
  nn::DeviceEngine engine{target, nn::kNarrowestVector, {}};
  engine.allocate(sizeof(nn::Status), "the status");
  const nn::ByteAttentionOps ops{{.head_size = 5, .positions = 1}};
  for (const nn::Op& op : {ops.forward({}, {}).front(), ops.backward({}, {}).front()})
    EXPECT_EQ(engine.trials().flaw_of(nn::tiled_form_of(op, *target.device).value(), op), "") << op.kernel;
}

TEST(ForOclgrind, Measuring) {
  Target target = target_without_cache();
  target.device->type = DeviceType::kGpu;
  TestBench bench{target};
  TrainUnit unit = made_up_unit({1, 3, 6}, "2c1-gelu-17c2-mp2-3c1-2n", 7);
  unit.arithmetic = nn::Arithmetic::kInt8;
  train_on(unit, bench.lockstep_for({"activate", "pool", "pool_backward", "measure_matrix", "round_matrix",
                                     "measure_weights", "round_weights"}));
  EXPECT_THAT(bench.tiled(),
              testing::IsSupersetOf({"activate", "pool", "pool_backward", "measure_matrix", "round_matrix"}));
  compare_attention_in_bytes(bench, {1, 1, 3, 5});
  EXPECT_THAT(bench.tiled(), testing::IsSupersetOf({"round_heads", "round_head_gradients"}));
  const std::set<std::string_view> others{"channel_sums", "convolve_groups", "convolve_groups_backward",
                                          "make_operands", "make_operands_backward"};
  train_on(made_up_unit({1, 2, 5}, "2c1-2c3z{groups=2}-bn-attn1{rope,qknorm}-2n", 2), bench.lockstep_for(others));
  EXPECT_THAT(bench.tiled(), testing::IsSupersetOf(others));
}

void expect_no_findings(const std::string& test, const std::string& options = "") {
  if (test_device_is_named()) GTEST_SKIP() << "another device was asked for";
  const TemporaryFolder folder;
  // The optimiser and forced inlining both bring in LLVM instructions that Oclgrind 21.10 does not know.
  const Outcome outcome = run_to_end(
      {.words = {"oclgrind", "--data-races", "--check-api", "--local-mem-size", "49152", "--log", folder / "findings",
                 built_file("burro-training-tests"), "--gtest_filter=ForOclgrind." + test},
       .environment = {"BURRO_TEST_DEVICE=oclgrind",
                       "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable -Dalways_inline= " + options}});
  EXPECT_THAT(outcome, exits(0));
  EXPECT_THAT(outcome.out, testing::HasSubstr("[  PASSED  ] 1 test"));
  EXPECT_EQ(folder.read("findings").substr(0, 3000), "");
}

TEST(TrainingOnOclgrind, ShowsNothingWrongInAnyLayer) { expect_no_findings("Layers"); }

TEST(TrainingOnOclgrind, ShowsNothingWrongInAnyKindOfTiling) { expect_no_findings("Tilings"); }

TEST(TrainingOnOclgrind, ShowsNothingWrongInTheTiledKernels) { expect_no_findings("TiledKernels"); }

TEST(TrainingOnOclgrind, ShowsNothingWrongInMeasuring) { expect_no_findings("Measuring"); }

std::string with_stand_ins() { return "-include " + source_file("tests/kernels/nn/stand_in_instructions.cl").string(); }

TEST(TrainingOnOclgrind, ShowsNothingWrongOnTheIntegerPathsOfGpus) {
  expect_no_findings("IntegerPaths", with_stand_ins());
}

TEST(TrainingOnOclgrind, ShowsNothingWrongInAttentionOnTensorCores) {
  expect_no_findings("AttentionOnTensorCores", with_stand_ins());
}

}  // namespace
}  // namespace burro::test
