// What only PyTorch itself can confirm. `./dev test --all` installs it if micromamba is there.
#include <fmt/core.h>

#include <random>
#include <regex>

#include "nn/layers/list.h"
#include "support/files.h"
#include "tests/harness/paths.h"
#include "tests/harness/training_fixture.h"
#include "worker/jobs/train/loop/kernel_trials.h"
#include "workunits/data/formats/npy.h"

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
             "4c4z-4c3{stride=2,pad=1,nobias}-relu-mp3{stride=2}-5c1x2-sigmoid-ap1x2{stride=1}-3n{nobias}",
             "4c3z-mp3{stride=2,pad=1}-8c3{groups=4}-ap2{pad=1}-ln{nobias}-2*res(pos-attn2{causal,nobias})-up1x2-3n"};
  for (const nn::LayerType* type : nn::layer_types()) {
    nets.push_back(train::example_netdef(*type));
  }
  Words variants{"'net': '4c3z-relu-1c3z-sigmoid', 'loss': 'l2', 'data': {'x': 'test_x', 'y': null, 'test_y': null}"};
  for (const std::string& net : nets) {
    variants.push_back(fmt::format("'net': '{}', 'data': {{'x': 'test_x', 'y': 'test_y', 'standardize': {}}}", net,
                                   variants.size() % 2 == 1 && !net.starts_with("embed")));
  }
  expect_exported_nets_to_predict_alike(variants);
}

// Both start from the same weights, and take the same batches for 12 steps.
TEST_F(PyTorch, EndsWithTheSameWeightsInAResidualNetAUNetAndATransformer) {
  std::mt19937 random;
  const auto write_bytes = [&](const char* name, const Extents& extents, unsigned choices) {
    Array array{.count = 24, .extents = extents};
    while (array.bytes.size() < array.count * array.sample_size())
      array.bytes.push_back(static_cast<std::uint8_t>(random() % choices));
    folder_.write(name, npy_bytes(array));
  };
  for (const auto& [net, x, y] : std::vector<std::tuple<std::string, Extents, Extents>>{
           {"8c3z-bn-relu-mp3{stride=2,pad=1}-res(8c3z{groups=8}-gn2-silu-8c1-mul(|gap-8n-sigmoid))-"
            "add(12c3z{stride=2}-bn-relu-12c3z-bn|12c1{stride=2}-bn)-relu-gap-5n",
            {3, 12, 12},
            {}},
           {"8c3z-relu-cat(|mp2-8c3z-relu-up2)-8c3z-relu-5c1", {1, 8, 6}, {8, 6}},
           {"embed24-pos-2*(res(ln-attn3{causal})-res(ln-48c1-gelu-24c1))-ln-5c1", {300}, {300}}}) {
    write_bytes("x.npy", x, 256);
    write_bytes("y.npy", y, 5);
    const std::string keys = "'net': '" + net +
                             "', 'batch': 8, 'shuffle': false, 'schedule': null, "
                             "'data': {'x': 'x.npy', 'y': 'y.npy', 'test_x': null, 'test_y': null}, ";
    write_training_unit(1, keys + "'optimizer': {'rate': 0}");
    answer_of({"run", "unit.json", "--out", "start", "--device", "cpu", "--fresh"});
    write_training_unit(
        4, keys + "'optimizer': {'rate': 0.1, 'momentum': 0.9, 'clip': 0.2}, 'init': 'start/model.safetensors'");
    answer_of({"run", "unit.json", "--out", "end", "--device", "cpu", "--fresh"});
    folder_.write("net.py", answer_of({"show", "end", "--torch"}));
    EXPECT_THAT(numbers_in(output_of("train_exported_net.py")),
                testing::ElementsAre(testing::Gt(0.02), testing::Lt(1e-5)))
        << net;
  }
}

// PyTorch's file has modules 2, 4, ... 10 of one shape, which its names put in another order.
TEST_F(PyTorch, FineTunesItsOwnFileAsWeDoWithEachLoss) {
  static_cast<void>(output_of("fine_tune.py", {"save"}));
  std::mt19937 random;
  const auto write_floats = [&](const char* name, const Extents& extents, unsigned choices, float step) {
    Array array{.count = 21, .extents = extents};
    while (array.floats.size() < array.count * array.sample_size())
      array.floats.push_back(step * static_cast<float>(random() % choices));
    folder_.write(name, npy_bytes(array));
  };
  write_floats("x.npy", {6}, 100, 0.03F);
  for (const std::string loss : {"'cross_entropy', 'weights': [1, 4, 0.5], 'label_smoothing': 0.2",
                                 "'bce', 'pos_weight': 3", "'huber', 'delta': 0.5"}) {
    loss.starts_with("'cross") ? write_floats("y.npy", {}, 3, 1) : write_floats("y.npy", {3}, 5, 0.25F);
    write_training_unit(
        4, fmt::format("'net': '4n{{nobias}}-bn-5*(4n-tanh)-3n', 'loss': {{'name': {}}}, 'batch': 8, 'shuffle': false, "
                       "'schedule': null, "
                       "'optimizer': {{'rate': 0.5}}, 'init': {{'from': 'start.safetensors', 'match': 'order'}}, "
                       "'data': {{'x': 'x.npy', 'y': 'y.npy', 'test_x': null, 'test_y': null, 'y_standardize': {}}}",
                       loss, loss.starts_with("'huber")));
    answer_of({"run", "unit.json", "--out", "end", "--device", "cpu", "--fresh"});
    folder_.write("net.py", answer_of({"show", "end", "--torch"}));
    EXPECT_THAT(numbers_in(output_of("fine_tune.py", {"train"})),
                testing::ElementsAre(testing::Gt(0.05), testing::Lt(1e-5)))
        << loss;
  }
}

}  // namespace
}  // namespace burro::test
