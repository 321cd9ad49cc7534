// A recording's launches may run in any order that their dependencies allow.
#include "kernels/nn/dependencies.h"

#include <gmock/gmock.h>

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

// The twin, which takes runs of steps as a device with graphs does.
class RunTakingEngine final : public nn::Engine {
 public:
  explicit RunTakingEngine(unsigned& runs) : runs_{runs} {}

  nn::BufferId allocate(std::uint64_t bytes, std::string_view purpose) override {
    return twin_->allocate(bytes, purpose);
  }
  nn::Launcher prepare(const nn::Op& op) override { return twin_->prepare(op); }
  void write(nn::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    twin_->write(buffer, offset, bytes);
  }
  void read(nn::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    twin_->read(buffer, offset, bytes);
  }
  nn::PendingStatus fetch_status() override { return twin_->fetch_status(); }

  std::function<void(const nn::PassInfos&)> record_run(std::span<const nn::Op> ops) override {
    return [this, ops](const nn::PassInfos& passes) {
      ++runs_;
      for (const nn::PassInfo& pass : passes.of_pass) {
        begin_pass(pass);
        for (const nn::Op& op : ops) prepare(op).run_whole();
      }
    };
  }

 private:
  std::unique_ptr<nn::Engine> twin_ = nn::make_twin_engine();
  unsigned& runs_;
};

TEST(RunsOfSteps, GiveTheResultOfSingleSteps) {
  unsigned runs = 0;
  check_property(10, [&] {
    TrainUnit unit = made_up_unit({3, 1, 1}, "4n-drop-3n", static_cast<unsigned>(pick(5, 150)));
    unit.batch = static_cast<unsigned>(pick(1, 3));
    unit.epochs = 3;
    add_test_set(unit, 20);
    EXPECT_EQ(train_on(unit, std::make_unique<RunTakingEngine>(runs)).answer, train_on(unit).answer);
  });
  EXPECT_GT(runs, 0);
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

}  // namespace
}  // namespace burro::test
