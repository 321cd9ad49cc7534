// Fused ops, and batches with their positions last, against plain ops on batches with their samples last.
#include "nn/passes/fusion.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/harness/property.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

using Fusions = std::set<nn::KernelPair>;

// Gives the fusions of the unit's training pass.
Fusions expect_the_plain_bytes(const std::string& netdef, nn::Arithmetic arithmetic,
                               const char* optimizer = R"("sgd")") {
  SCOPED_TRACE(netdef);
  TrainUnit unit = made_up_unit({2, 4, 4}, netdef, 5);
  unit.arithmetic = arithmetic;
  unit.epochs = 2;
  unit.optimizer = optimizer_from(optimizer);
  unit.optimizer.clip = 1;  // so that no net diverges
  add_test_set(unit, 2);
  const train::TrainingSetup setup{unit};
  const train::Plan fused = setup.plan(/*streams=*/false);
  const train::Plan plain = setup.plan(/*streams=*/false, {.fuses = false, .spares_transposes = false});
  const TrainingResult expected = TrainingRun{setup, plain, nn::make_twin_engine()}.finish();
  EXPECT_EQ(expected.diverged_step, 0U);
  EXPECT_EQ((TrainingRun{setup, fused, nn::make_twin_engine()}.finish().answer), expected.answer);

  Fusions found;
  for (const nn::Op& op : fused.passes[train::kTraining].ops) found.insert(op.fusions.begin(), op.fusions.end());
  return found;
}

// A new row of the table fails this test until one of these nets uses it.
TEST(Fusion, GivesThePlainBytesWithEveryRule) {
  Fusions found;
  for (const char* netdef : {"4c1-lrelu-4c3z{groups=2}-relu-4c1{groups=2}-lrelu-bn-relu-mp2{stride=1}-3n",
                             "4c1-res(ln-4c1)-relu-4c1-bn-4c1-gelu-4c1-ln-4c1-mp2-4c1-res(4c1)-4c1-3n",
                             "4c1-attn2-mul(|4c1)-4c1-relu-res(4c1-bn)-relu-mul(4c1|4c1-silu)-3n"}) {
    for (const nn::Arithmetic arithmetic : {nn::Arithmetic::kFloat32, nn::Arithmetic::kInt8, nn::Arithmetic::kNarrow})
      found.merge(expect_the_plain_bytes(netdef, arithmetic));
  }
  found.merge(expect_the_plain_bytes("4n-5n-3n", nn::Arithmetic::kInt8, R"("muon")"));
  Fusions all;
  for (const nn::FusionRule& rule : nn::fusion_rules()) {
    for (const std::string_view first : rule.firsts) all.emplace(first, rule.second);
  }
  EXPECT_EQ(found, all);
}

std::string pick_layers(unsigned depth) {
  constexpr std::array kLayers{"4c1",
                               "4c3z",
                               "4c1{groups=2}",
                               "relu",
                               "lrelu{slope=0.3}",
                               "relu",
                               "bn",
                               "ln",
                               "pos",
                               "drop",
                               "noise",
                               "attn2",
                               "mp3{stride=1,pad=1}",
                               "gelu",
                               "attn1{causal}",
                               "attn2{rope,kv=1,qknorm}",
                               "rms",
                               "mul(|4c1)",
                               "mul(|gap)",
                               "prelu",
                               "gn2"};
  std::string text;
  for (unsigned count = pick_small(1, 6); count > 0; --count) {
    text += depth > 0 && pick(0, 4) == 0 ? fmt::format("res({})", pick_layers(depth - 1))
                                         : kLayers.at(pick(0, kLayers.size() - 1));
    if (count > 1) text += '-';
  }
  return text;
}

TEST(Fusion, GivesThePlainBytesInAnyNet) {
  check_property(45, [] {
    expect_the_plain_bytes(fmt::format("4c1-{}-{}-3n", pick_layers(1), pick_layers(1)),
                           static_cast<nn::Arithmetic>(pick(1, nn::kNewestArithmetic)));
  });
}

TEST(Layouts, GiveATransformerItsBytesWithTransposesOnlyAtItsEnds) {
  // With 12 columns, the lanes of a channel's sums cross from one sample to the next.
  for (const auto& [positions, samples] : {std::pair{16U, 3U}, {48U, 12U}, {144U, 8U}}) {
    TrainUnit unit = made_up_unit({1, 1, positions},
                                  "embed4-pos-3*(res(ln-attn2{causal}-drop)-res(ln-mul(8c1-silu|8c1)-4c1))-ln-3c1",
                                  samples, kByPosition);
    unit.arithmetic = nn::Arithmetic::kInt8;
    const train::TrainingSetup setup{unit};
    const train::Plan plan = setup.plan(/*streams=*/false);
    EXPECT_EQ(std::ranges::count(plan.passes[train::kTraining].ops, "transpose_planes", &nn::Op::kernel), 6);
    const train::Plan transposing = setup.plan(/*streams=*/false, {.spares_transposes = false});
    EXPECT_EQ((TrainingRun{setup, plan, nn::make_twin_engine()}.finish().answer),
              (TrainingRun{setup, transposing, nn::make_twin_engine()}.finish().answer));
  }
}

// Were it rounded to bytes, the sample's one scale would follow its last value.
TEST(CausalConvolution, ShowsNoLaterInputInEitherArithmetic) {
  TrainUnit unit = made_up_unit({1, 1, 6}, "4c1-4c1x3{causal}-1c1", 1, "l2");
  unit.arithmetic = nn::Arithmetic::kInt8;
  const auto outputs_with_last = [&](float value) {
    unit.data.train.x.floats.back() = value;
    const train::TrainingSetup setup{unit};
    TrainingRun run{setup};
    run.finish();
    return run.outputs(1);
  };
  const std::vector<double> small = outputs_with_last(0);
  const std::vector<double> large = outputs_with_last(50);
  EXPECT_EQ(std::ranges::mismatch(small, large).in1 - small.begin(), 5);
}

TEST(Fusion, LeavesAValueThatHasAnotherReader) {
  const auto applies_relu = [](const char* netdef) {
    return expect_the_plain_bytes(netdef, nn::Arithmetic::kFloat32).contains({"product", "activate"});
  };
  EXPECT_TRUE(applies_relu("2c1-relu-res(2c1)-3n"));
  EXPECT_FALSE(applies_relu("2c1-res(relu-2c1)-3n"));
}

}  // namespace
}  // namespace burro::test
