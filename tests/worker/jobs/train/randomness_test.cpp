// What the seed decides: starting values, the order of samples, and the random layers. Bounds are four deviations wide.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/harness/property.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "worker/jobs/train/state/model.h"

namespace burro::test {
namespace {

std::map<std::string, Tensor> starting_tensors(nn::Initialization initialization, std::uint64_t seed = 1) {
  TrainUnit unit = made_up_unit({4, 3, 5}, "200c3x5-bn-prelu-100n", 1);
  unit.initialization = initialization;
  unit.seed = seed;
  const nn::StateLayout layout = train::layout_of(unit);
  std::vector<float> model(layout.model_size);
  train::write_initial_model(unit, layout, model);
  return train::tensors_in(model, layout);
}

void expect_uniform(const Tensor& tensor, double bound) {
  const auto count = static_cast<double>(tensor.values.size());
  const auto [least, most] = std::minmax_element(tensor.values.begin(), tensor.values.end());
  for (const double edge : {-*least, *most}) {
    EXPECT_LE(edge, bound);
    EXPECT_GE(edge, bound * (1 - 20 / count));
  }
  EXPECT_NEAR(std::accumulate(tensor.values.begin(), tensor.values.end(), 0.0), 0, 4 * bound * std::sqrt(count / 3));
}

TEST(StartingValues, FillTheirBounds) {
  const auto pytorch = starting_tensors(nn::Initialization::kPyTorch);
  const auto xavier = starting_tensors(nn::Initialization::kXavier);
  const auto he = starting_tensors(nn::Initialization::kHe);
  for (const auto& [layer, fan_in, fan_out] :
       {std::tuple<std::string, double, double>{"conv1", 60, 3000}, {"dense1", 200, 100}}) {
    SCOPED_TRACE(layer);
    expect_uniform(pytorch.at(layer + ".weight"), 1 / std::sqrt(fan_in));
    expect_uniform(pytorch.at(layer + ".bias"), 1 / std::sqrt(fan_in));
    expect_uniform(xavier.at(layer + ".weight"), std::sqrt(6 / (fan_in + fan_out)));
    expect_uniform(xavier.at(layer + ".bias"), 0);
    expect_uniform(he.at(layer + ".weight"), std::sqrt(6 / fan_in));
    expect_uniform(he.at(layer + ".bias"), 0);
  }
  const std::map<std::string, float> constants{
      {"bn1.weight", 1}, {"bn1.bias", 0}, {"bn1.running_mean", 0}, {"bn1.running_var", 1}, {"prelu1.weight", 0.25F}};
  for (const auto& [name, value] : constants) EXPECT_EQ(he.at(name).values, std::vector(200, value)) << name;
}

TEST(StartingValues, DependOnBothHalvesOfTheSeed) {
  const auto weights = [](std::uint64_t seed) {
    return starting_tensors(nn::Initialization::kHe, seed).at("dense1.weight").values;
  };
  EXPECT_TRUE(weights(0) != weights(1));
  EXPECT_TRUE(weights(0) != weights(std::uint64_t{1} << 32));
}

std::vector<unsigned> order_of(const train::SampleOrder& order, train::Phase set) {
  return {order.of(set).begin(), order.of(set).end()};
}

TEST(SampleOrder, NeverTrainsOnAHeldOutSampleAndOwesNothingToEarlierEpochs) {
  check_property(100, [] {
    TrainUnit unit{.seed = pick(0, 1000)};
    unit.data.train.x.count = pick(2, 40);
    unit.data.holdout.share = static_cast<float>(pick(0, 99)) / 100;
    train::SampleOrder order{unit, *train::schedule_of(unit)};
    train::SampleOrder resumed = order;
    const std::vector<unsigned> held_out = order_of(order, train::kHoldout);
    std::vector<unsigned> every(unit.data.train.x.count);
    std::iota(every.begin(), every.end(), 0);
    for (unsigned epoch = 0; epoch < 3; ++epoch) {
      order.arrange(epoch);
      EXPECT_TRUE(std::is_permutation(every.begin(), every.end(), order.all().begin(), order.all().end()));
      EXPECT_EQ(order_of(order, train::kHoldout), held_out);
    }
    resumed.arrange(2);
    EXPECT_EQ(resumed.all(), order.all());
  });
}

template <typename Key>
void expect_even(const std::map<Key, double>& counts, std::size_t choices) {
  EXPECT_EQ(counts.size(), choices);
  double mean = 0;
  for (const auto& entry : counts) mean += entry.second / static_cast<double>(choices);
  for (const auto& entry : counts) EXPECT_NEAR(entry.second, mean, 4 * std::sqrt(mean));
}

TEST(SampleOrder, MakesEveryOrderAndEveryHoldoutAsLikely) {
  TrainUnit unit;
  unit.data.train.x.count = 6;
  unit.data.holdout.share = 0.3F;
  train::SampleOrder order{unit, *train::schedule_of(unit)};
  std::map<std::vector<unsigned>, double> orders;
  std::map<std::vector<unsigned>, double> holdouts;
  for (unsigned i = 0; i < 12'000; ++i) {
    order.arrange(i);
    ++orders[order_of(order, train::kTraining)];
    unit.seed = i;
    ++holdouts[order_of({unit, *train::schedule_of(unit)}, train::kHoldout)];
  }
  expect_even(orders, 24);
  expect_even(holdouts, 15);
}

// Sample i has the error 2^i, and so the sum of a set's errors says which samples it saw.
TEST(SampleOrder, IsWhatARunTrainsTestsAndStandardizesOn) {
  TrainUnit unit = made_up_unit({1}, "1n{nobias}", 10, "l1");
  for (unsigned i = 0; i < 10; ++i) unit.data.train.y.value().floats.at(i) = static_cast<float>(1U << i);
  unit.data.train.x.floats = unit.data.train.y->floats;
  unit.start.tensors.at("dense1.weight").values = {0};
  unit.frozen = {"dense1"};
  unit.data.holdout.share = 0.3F;
  unit.data.standardize = unit.shuffle = true;
  unit.batch = unit.epochs = 2;
  const train::TrainingSetup setup{unit};
  unsigned held_out = 0;
  for (const unsigned sample : order_of({unit, setup.batches}, train::kHoldout)) held_out += 1U << sample;

  const TrainingResult result = TrainingRun{setup}.finish();
  for (const unsigned epoch : {0, 1}) {
    EXPECT_NEAR(result.epochs.at(epoch).at("holdout_loss") * 3, held_out, 1e-3);
    EXPECT_NEAR(result.epochs.at(epoch).at("loss") * 7, 1023 - held_out, 1e-3);
  }
  EXPECT_NEAR(setup.statistics.inputs.means.at(0) * 7, 1023 - held_out, 1e-3);
}

// How often each output comes, when every sample is the image 1, 2, 3, ...
std::map<std::vector<double>, double> outcomes_of(Shape shape, std::string_view layer, unsigned samples) {
  TrainUnit unit = made_up_unit(shape, layer, samples, "l1");
  std::vector<float>& inputs = unit.data.train.x.floats;
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = static_cast<float>(i % shape.size() + 1);
  const train::TrainingSetup setup{unit};
  TrainingRun run{setup};
  run.finish();
  const std::vector<double> outputs = run.outputs(samples);
  const auto size = static_cast<std::ptrdiff_t>(unit.net.output().size());
  std::map<std::vector<double>, double> counts;
  for (auto first = outputs.begin(); first != outputs.end(); first += size) ++counts[{first, first + size}];
  return counts;
}

TEST(RandomLayers, MakeEachOfTheirChoicesAsLikely) {
  expect_even(outcomes_of({1, 2, 3}, "rt1x2", 6000), 15);
  expect_even(outcomes_of({1, 3, 5}, "rp2", 6000), 8);
  expect_even(outcomes_of({1, 1, 2}, "flip", 6000), 2);
  expect_even(outcomes_of({4}, "drop", 6000), 16);
}

TEST(RandomLayers, DropoutDropsItsShareAndScalesTheRest) {
  const std::map<std::vector<double>, double> counts = outcomes_of({1}, "drop0.2", 10'000);
  EXPECT_NEAR(counts.at({0}), 2000, 160);
  EXPECT_EQ(counts.at({0}) + counts.at({1.25}), 10'000);
}

}  // namespace
}  // namespace burro::test
