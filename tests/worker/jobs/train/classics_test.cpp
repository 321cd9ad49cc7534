// Tests of other OpenCL trainers, as Burro's units.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdlib>

#include "tests/harness/stored_bytes.h"
#include "tests/harness/test_device.h"
#include "tests/harness/test_engines.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

// DeepCL's imagesize_5_4_2layers_filtersize_2_4_biased_n3: a checkerboard, and stripes down and across.
TEST(Classics, DeepClsTwoLayersTellThreePatternsApart) {
  constexpr float kHalfSumPerMean = 4.5F;  // DeepCL's loss is half the sum of the nine squares
  TrainUnit unit = made_up_unit({1, 5, 5}, "3c2-relu-3c4", 3, "l2");
  for (unsigned i = 0; i < 75; ++i) {
    const std::array stripe{i % 25, i % 5, i % 25 / 5};
    unit.data.train.x.floats.at(i) = stripe.at(i / 25) % 2 == 0 ? 0.5F : -0.5F;
  }
  for (unsigned i = 0; i < 9; ++i) unit.data.train.y.value().floats.at(i) = i % 4 == 0 ? 0.5F : -0.5F;
  unit.initialization = nn::Initialization::kPyTorch;
  unit.optimizer.rate = 0.01F * kHalfSumPerMean;
  unit.epochs = 1000;

  const train::TrainingSetup setup{unit};
  TrainingRun run{setup};
  const TrainingResult result = run.finish();

  EXPECT_LE(result.epochs.at(999).at("loss") * kHalfSumPerMean, 0.01);
  const std::vector<double> outputs = run.outputs(3);
  for (std::ptrdiff_t sample = 0; sample < 3; ++sample) {
    const auto first = outputs.begin() + 3 * sample;
    EXPECT_EQ(std::max_element(first, first + 3) - first, sample);
  }
}

std::string idx_of_one_sample(const std::vector<float>& values) {
  std::string bytes;
  const auto append = [&](std::uint32_t word) {
    for (const unsigned shift : {24, 16, 8, 0}) bytes.push_back(static_cast<char>(word >> shift));
  };
  for (const std::uint32_t word : {0x0D02U, 1U, static_cast<std::uint32_t>(values.size())}) append(word);
  for (const float value : values) append(std::bit_cast<std::uint32_t>(value));
  return bytes;
}

// Rodinia keeps a layer as a table with a row for each input, after one of biases. Its column 0 is unused.
struct RodiniaTable {
  std::string layer;
  std::size_t inputs;
  std::size_t outputs;

  [[nodiscard]] std::size_t size() const { return (inputs + 1) * (outputs + 1); }

  // Null in column 0.
  float* entry(ModelFile& model, std::size_t number) const {
    const std::size_t row = number / (outputs + 1);
    const std::size_t column = number % (outputs + 1);
    if (column == 0) return nullptr;
    if (row == 0) return &model.tensors.at(layer + ".bias").values.at(column - 1);
    return &model.tensors.at(layer + ".weight").values.at((column - 1) * inputs + row - 1);
  }

  void add_to(ModelFile& model, const std::vector<float>& values) const {
    model.tensors[layer + ".weight"] = {{outputs, inputs}, std::vector<float>(outputs * inputs)};
    model.tensors[layer + ".bias"] = {{outputs}, std::vector<float>(outputs)};
    for (std::size_t i = 0; i < size(); ++i) {
      if (float* place = entry(model, i)) *place = values.at(i);
    }
  }

  // With column 0 as it is in `values`.
  std::vector<float> taken_from(ModelFile& model, std::vector<float> values) const {
    for (std::size_t i = 0; i < size(); ++i) {
      if (const float* place = entry(model, i)) values.at(i) = *place;
    }
    return values;
  }
};

std::vector<float> glibc_draws(std::size_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(std::rand()) / static_cast<float>(INT_MAX);
  return values;
}

// As the LLVM test suite runs it, which never updates the first layer. Its rate is 0.3 on half the squared error.
TEST(ClassicsOnDevice, RodiniasBackpropGivesItsReferenceOutput) {
  const RodiniaTable first{"dense1", 50'000, 16};
  const RodiniaTable second{"dense2", 16, 1};
  std::srand(7);
  const std::vector<float> first_draws = glibc_draws(first.size());
  const std::vector<float> second_draws = glibc_draws(second.size());
  glibc_draws(1);  // input 0 is unused
  const TemporaryFolder folder;
  folder.write("x.idx", idx_of_one_sample(glibc_draws(first.inputs)));
  folder.write("y.idx", idx_of_one_sample({0.1F}));
  ModelFile start;
  first.add_to(start, first_draws);
  second.add_to(start, second_draws);
  folder.write("start.safetensors", safetensors_bytes(start));

  TestBench bench{test_target()};
  TrainingResult result = train_on(unit_from(R"({"kind": "train", "data": {"x": "x.idx", "y": "y.idx"},
      "net": "16n-sigmoid-1n-sigmoid", "loss": "l2", "init": "start.safetensors", "freeze": "dense1",
      "optimizer": {"rate": 0.15, "momentum": 0.3}, "steps": 100})",
                                             folder),
                                   bench.engine());

  // The reference output of Rodinia's backprop in the LLVM test suite lists every 1000th entry of both tables, and the
  // output's last error. These are its first two and last three values.
  const std::vector<float> first_table = first.taken_from(result.model, first_draws);
  const std::vector<float> second_table = second.taken_from(result.model, second_draws);
  const double output = 0.1 + std::sqrt(result.epochs.at(99).at("loss"));
  EXPECT_THAT((std::vector<double>{first_table[0], first_table[1000], first_table[850'000], second_table[0],
                                   output * (1 - output) * (output - 0.1)}),
              testing::Pointwise(testing::DoubleNear(1e-6), {0.486904, 0.169460, 0.689898, 0.304370, 0.000100}));
  EXPECT_TRUE(first_table == first_draws);
  // Those barely feel the training. The output's bias does; its end was recomputed in double.
  EXPECT_NEAR(second_draws[1], 0.830223, 1e-6);
  EXPECT_NEAR(second_table[1], 0.826098, 1e-5);
}

}  // namespace
}  // namespace burro::test
