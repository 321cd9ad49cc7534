// What only PyTorch itself can confirm. `./dev test --all` installs it if micromamba is there.
#include <fmt/core.h>

#include <random>
#include <regex>

#include "nn/layers/list.h"
#include "support/files.h"
#include "tests/harness/example_nets.h"
#include "tests/harness/paths.h"
#include "tests/harness/training_fixture.h"

namespace burro::test {
namespace {

std::vector<double> numbers_in(const std::string& text) {
  const std::regex number{R"(-?\d+\.\d+)"};
  std::vector<double> numbers;
  for (std::sregex_iterator match{text.begin(), text.end(), number}; match != std::sregex_iterator{}; ++match) {
    numbers.push_back(std::stod(match->str()));
  }
  return numbers;
}

class PyTorch : public TrainingProgramTest {
 protected:
  void SetUp() override {
    const char* named = std::getenv("BURRO_TEST_PYTHON");
    python_ = named != nullptr ? named : built_file("../pytorch/bin/python").string();
    if (named == nullptr && !file_exists(python_)) GTEST_SKIP() << "PyTorch is absent; see docs/development.md";
  }

  [[nodiscard]] std::string output_of(const std::string& script, Words arguments = {}) const {
    arguments.insert(arguments.begin(), {python_, source_file("tests/pytorch/" + script)});
    const Outcome outcome = run_to_end({.words = arguments, .folder = folder_.path()});
    EXPECT_THAT(outcome, exits(0));
    return outcome.out;
  }

  // Each is a set of changes to the unit. The weights are those after one epoch on 40 random images.
  void expect_exported_nets_to_predict_alike(const Words& variants) const {
    std::mt19937 random;
    std::string images{0, 0, 8, 3, 0, 0, 0, 40, 0, 0, 0, 24, 0, 0, 0, 25};
    for (int pixel = 0; pixel < 40 * 24 * 25; ++pixel) images += static_cast<char>(random());
    folder_.write("test_x", images);
    Words arguments{"test_x"};
    for (const std::string& changes : variants) {
      const std::string out = arguments.emplace_back(std::to_string(arguments.size()));
      write_training_unit(1, changes);
      answer_of({"run", "unit.json", "--out", out, "--device", "host"});
      answer_of({"predict", out, "test_x", "--out", out + "/predictions.npy", "--device", "host"});
      folder_.write(out + "/net.py", answer_of({"show", out, "--torch"}));
    }
    const std::vector<double> differences = numbers_in(output_of("run_exported_nets.py", arguments));
    ASSERT_EQ(differences.size(), variants.size());
    for (std::size_t i = 0; i < variants.size(); ++i) EXPECT_LT(differences[i], 1e-5) << variants[i];
  }

  std::string python_;
};

TEST_F(PyTorch, StillGivesTheStoredWeightsOfEachOptimizer) {
  const std::string stored = read_file(source_file("tests/pytorch/optimizer_weights.inc"), 1 << 20);
  EXPECT_THAT(numbers_in(output_of("optimizer_weights.py")),
              testing::Pointwise(testing::DoubleNear(2e-6), numbers_in(stored)));
}

TEST_F(PyTorch, RunsTheExportedTextOfEveryLayerAsPredictDoes) {
  Words nets{"rt1-flip-rp7-noise-4c3z-bn-prelu-mp2-drop-6c2-elu-ap2-lrelu-9n-bn-tanh-3n",
             "4c4z-4c3{stride=2,pad=1,nobias}-relu-mp3{stride=2}-5c1x2-sigmoid-ap1x2{stride=1}-3n{nobias}"};
  for (const nn::LayerType* type : nn::layer_types()) {
    if (!type->traits.word.empty()) nets.push_back(net_around(*type));
  }
  Words variants{"'net': '4c3z-relu-1c3z-sigmoid', 'loss': 'l2', 'data': {'x': 'test_x', 'y': null, 'test_y': null}"};
  for (const std::string& net : nets) {
    variants.push_back(fmt::format("'net': '{}', 'data': {{'x': 'test_x', 'y': 'test_y', 'standardize': {}}}", net,
                                   variants.size() % 2 == 1));
  }
  expect_exported_nets_to_predict_alike(variants);
}

}  // namespace
}  // namespace burro::test
