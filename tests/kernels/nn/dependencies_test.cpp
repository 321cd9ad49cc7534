// A recording's launches may run in any order that their dependencies allow.
#include "kernels/nn/dependencies.h"

#include <gmock/gmock.h>

#include "kernels/cuda/ptx.h"
#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

// Of the ops that are ready, it takes the last, or else any.
std::vector<nn::Op> reordered(const std::vector<nn::Op>& ops, bool takes_last) {
  nn::Dependencies dependencies;
  std::map<std::size_t, std::vector<std::size_t>> waiting;
  for (std::size_t i = 0; i < ops.size(); ++i) waiting[i] = dependencies.add(ops[i]);
  std::vector<nn::Op> order;
  while (!waiting.empty()) {
    std::vector<std::size_t> ready;
    for (const auto& [number, after] : waiting) {
      if (std::ranges::none_of(after, [&](std::size_t other) { return waiting.contains(other); }))
        ready.push_back(number);
    }
    const std::size_t next = ready.at(takes_last ? ready.size() - 1 : pick(0, ready.size() - 1));
    order.push_back(ops[next]);
    waiting.erase(next);
  }
  return order;
}

void expect_one_result_in_any_order(TrainUnit unit) {
  unit.optimizer = optimizer_from(pick(0, 1) == 0 ? R"({"name": "muon", "clip": 1})" : R"("adam")");
  unit.arithmetic = static_cast<nn::Arithmetic>(pick(1, nn::kNewestArithmetic));
  unit.epochs = 2;
  add_test_set(unit, 2);
  const train::TrainingSetup setup{unit};
  const auto engine = [] { return nn::make_engine({.cpu = cpu::Processor{.threads = 1}}, nn::kNarrowestVector); };
  const std::string expected = train_on(unit, engine()).answer;
  for (const bool takes_last : {true, false}) {
    train::Plan plan = setup.plan(/*streams=*/false, {.overlaps_ops = pick(0, 1) == 0});
    for (nn::PassOps& pass : plan.passes) pass.ops = reordered(pass.ops, takes_last);
    EXPECT_EQ((TrainingRun{setup, plan, engine()}.finish().answer), expected);
  }
}

TEST(Dependencies, AllowOnlyOrdersThatGiveOneResult) {
  check_property(5, [] {
    expect_one_result_in_any_order(
        made_up_unit({2, 4, 4}, "4c3z-bn-relu-res(4c3z{groups=4}-prelu)-cat(|mp2-4c1-4ct2)-gn2-drop-7n-relu-3n", 5));
    expect_one_result_in_any_order(made_up_unit(
        {1, 1, 16}, "embed8{tokens=9}-pos-res(ln-attn2{causal,qknorm,rope})-res(rms-mul(8c1-silu|8c1)-8c1)-9c1{tied}",
        3, kByPosition));
  });
}

TEST(Dependencies, LetNoInputsGradientWaitForAWeightsGradient) {
  TrainUnit unit = made_up_unit({2, 4, 4}, "3*(4c3z-bn-relu)-3n", 5);
  unit.arithmetic = nn::Arithmetic::kNarrow;
  const train::TrainingSetup setup{unit};
  const std::vector<nn::Op> ops = setup.plan(/*streams=*/false, {.overlaps_ops = true}).passes[train::kTraining].ops;
  nn::Dependencies dependencies;
  std::map<std::string, std::set<std::string>> waits;  // by layer and direction
  const auto part_of = [](const nn::Op& op) { return op.label.substr(0, op.label.find(':')); };
  for (const nn::Op& op : ops) {
    for (const std::size_t other : dependencies.add(op)) waits[part_of(op)].insert(part_of(ops[other]));
  }
  EXPECT_THAT(waits.at("bn2 backward"), testing::Contains("conv3 backward"));
  for (const char* part : {"conv3 backward", "bn2 backward", "conv2 backward"})
    EXPECT_THAT(waits.at(part), testing::Not(testing::Contains("conv3 weights"))) << part;
}

TEST(CudaPrograms, LoseTheOffsetsOfOpenClAndRefuseItsOtherRegisters) {
  EXPECT_EQ(cuda::ptx_for_cuda("mov.b32 %r1, %envreg3;\nmov.b32 %r2, %envreg0;"), "mov.b32 %r1, 0;\nmov.b32 %r2, 0;");
  for (const char* text : {"mov.b32 %r1, %envreg6;", "mov.b32 %r1, %envreg30;"})
    EXPECT_THAT([&] { cuda::ptx_for_cuda(text); }, fails_with<UnfitDeviceError>("only OpenCL sets"));
}

}  // namespace
}  // namespace burro::test
