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

  // Both start from the same weights, and take the same batches for 12 steps.
  void expect_the_same_weights(const std::string& net, const Extents& x, const Extents& y,
                               const std::string& optimizer) {
    std::mt19937 random;
    const auto write_bytes = [&](const char* name, const Extents& extents, unsigned choices) {
      Array array{.count = 24, .extents = extents};
      while (array.bytes.size() < array.count * array.sample_size())
        array.bytes.push_back(static_cast<std::uint8_t>(random() % choices));
      folder_.write(name, npy_bytes(array));
    };
    write_bytes("x.npy", x, 256);
    write_bytes("y.npy", y, 5);
    const std::string keys = "'net': '" + net +
                             "', 'batch': 8, 'shuffle': false, 'schedule': null, "
                             "'data': {'x': 'x.npy', 'y': 'y.npy', 'test_x': null, 'test_y': null}, ";
    write_training_unit(1, keys + "'optimizer': {'rate': 0}");
    answer_of({"run", "unit.json", "--out", "start", "--device", "cpu", "--fresh"});
    write_training_unit(4, keys + "'optimizer': {" + optimizer + "}, 'init': 'start/model.safetensors'");
    answer_of({"run", "unit.json", "--out", "end", "--device", "cpu", "--fresh"});
    folder_.write("net.py", answer_of({"show", "end", "--torch"}));
    EXPECT_THAT(numbers_in(output_of("train_exported_net.py")),
                testing::ElementsAre(testing::Gt(0.02), testing::Lt(1e-5)))
        << net;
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
             "4c3z-mp3{stride=2,pad=1}-8c3{groups=4}-ap2{pad=1}-ln{nobias}-2*res(pos-attn2{causal,nobias})-up1x2-3n",
             "8c3z{dilation=2}-mp4-gelu{tanh}-ln{eps=0.01}-res(attn2{rope,kv=1})-attn2{qknorm,eps=0.1}-2c2{causal}-3n"};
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

TEST_F(PyTorch, EndsWithTheSameWeightsInAResidualNetAUNetAndATransformer) {
  const std::string sgd = "'rate': 0.1, 'momentum': 0.9, 'clip': 0.2";
  expect_the_same_weights(
      "8c3z-bn-relu-mp3{stride=2,pad=1}-res(8c3z{groups=8}-gn2-silu-8c1-mul(|gap-8n-sigmoid))-"
      "add(12c3z{stride=2}-bn-relu-12c3z-bn|12c1{stride=2}-bn)-relu-gap-5n",
      {3, 12, 12}, {}, sgd);
  expect_the_same_weights("8c3z-relu-cat(|mp2-8c3z-relu-up2)-8c3z-relu-5c1", {1, 8, 6}, {8, 6}, sgd);
  expect_the_same_weights("embed24-pos-2*(res(ln-attn3{causal})-res(ln-48c1-gelu-24c1))-ln-5c1", {300}, {300}, sgd);
  expect_the_same_weights(
      "embed24-2*(res(rms-attn4{causal,rope,kv=2,qknorm,nobias})-res(rms{eps=1e-5}-24c1x3{causal,dilation=2}-"
      "gelu{tanh}))-rms-256c1{tied}",
      {70}, {70}, sgd);
}

TEST_F(PyTorch, EndsWithTheSameWeightsByMuon) {
  const std::string muon = "'name': 'muon', 'rate': 0.01, 'epsilon': 1e-4, 'clip': 0.2";
  expect_the_same_weights("6c3z-tanh-8c3z-gn2-tanh-40c2-gap-5n", {3, 8, 8}, {}, muon);
  expect_the_same_weights("embed16-2*(res(rms-attn2{causal,rope,qknorm})-res(rms-mul(40c1-silu|40c1)-16c1))-rms-5c1",
                          {30}, {30}, muon);
}

// A fifth of the labels are ignored, and so are all those of one sample.
TEST_F(PyTorch, LeavesOutTheSameLabelsAsWeDo) {
  std::mt19937 random;
  for (const auto& [net, extents, loss, ignored] : std::vector<std::tuple<std::string, Extents, std::string, float>>{
           {"4c3z-relu-4n", {}, "'name': 'cross_entropy'", -100},
           {"4c3z-relu-4c1", {5, 6}, "'ignore': 255", 255},
           {"4c3z-relu-4c1", {5, 6}, "'ignore': 0, 'weights': [1, 4, 0.5, 2], 'label_smoothing': 0.2", 0}}) {
    Array x{.count = 24, .extents = {1, 5, 6}};
    Array y{.count = 24, .extents = extents};
    while (x.bytes.size() < x.count * x.sample_size()) x.bytes.push_back(static_cast<std::uint8_t>(random()));
    y.floats.resize(y.sample_size(), ignored);
    while (y.floats.size() < y.count * y.sample_size())
      y.floats.push_back(random() % 5 == 0 ? ignored : static_cast<float>(random() % 4));
    folder_.write("x.npy", npy_bytes(x));
    folder_.write("y.npy", npy_bytes(y));
    const std::string keys = fmt::format(
        "'net': '{}', 'loss': {{{}}}, 'batch': 8, 'shuffle': false, 'schedule': null, "
        "'data': {{'x': 'x.npy', 'y': 'y.npy', 'test_x': 'x.npy', 'test_y': 'y.npy'}}, ",
        net, loss);
    write_training_unit(1, keys + "'optimizer': {'rate': 0}");
    answer_of({"run", "unit.json", "--out", "start", "--device", "cpu", "--fresh"});
    write_training_unit(4, keys + "'optimizer': {'rate': 0.1, 'momentum': 0.9, 'clip': 9}, 'init': 'start'");
    answer_of({"run", "unit.json", "--out", "end", "--device", "cpu", "--fresh"});
    folder_.write("net.py", answer_of({"show", "end", "--torch"}));
    EXPECT_THAT(numbers_in(output_of("train_exported_net.py", {"and score"})),
                testing::ElementsAre(testing::Gt(0.02), testing::Lt(1e-5), testing::Lt(1e-5), testing::Lt(1e-6)))
        << loss;
  }
}

TEST_F(PyTorch, TheModuleTakesAnyBatchAndOnlyTheSizesThatItsNetCan) {
  folder_.write("text", "the quick brown fox jumps over the lazy dog");
  folder_.write("t.csv", "a,b,price\n1,2,300\n2,1,500\n3,5,100\n4,3,900\n");
  const std::string alone = "'y': null, 'test_x': null, 'test_y': null";
  for (const auto& [name, changes] : std::vector<std::pair<std::string, std::string>>{
           {"classifier", "'net': '4c3z-bn-relu-mp2-3n'"},
           {"filter", "'net': '4c3z-relu-1c1', 'loss': 'l2', 'data': {'standardize': true, " + alone + "}"},
           {"language",
            "'net': 'embed8-pos-res(ln-attn2{causal})-128c1', 'data': {'x': null, 'text': 'text', 'context': 8, " +
                alone + "}"},
           {"table", "'net': '1n', 'loss': 'l2', 'data': {'x': 't.csv', 'label': 'price', 'y_standardize': true, " +
                         alone + "}"}}) {
    write_training_unit(1, changes);
    answer_of({"run", "unit.json", "--out", name, "--device", "cpu"});
    folder_.write(name + "/net.py", answer_of({"show", name, "--torch"}));
  }
  EXPECT_EQ(output_of("module_sizes.py"), "all sizes are right\n");
}

TEST_F(PyTorch, TheModuleEncodesATableAsPredictDoes) {
  std::string rows = "named,month,when,day,at,colour,share,price,stamp,size,y\n";
  for (int row = 0; row < 60; ++row) {
    rows += fmt::format("\"{} {}, 21 {}:05 {} -03:30\",2019-{:02},", std::array{"Jan", "October", "sept"}.at(row % 3),
                        row % 28 + 1, row % 12 + 1, row % 5 < 2 ? "AM" : "pm", row % 12 + 1);
    rows += fmt::format("{}-{:02}-{:02}T{:02}:30:00,{}/{}/2020,{}:15,{},{}%,\"${},250.50\",{},{},{}\n", 2020 + row / 24,
                        row / 2 % 12 + 1, row % 28 + 1, row * 5 % 24, row % 28 + 1, row % 12 + 1, row % 24,
                        std::array{"red", "", "\"a \"\"b\"\"\"", "gr\u00fcn"}.at(row % 4), row % 9, row % 7 + 1,
                        1700000000 + row * 7 % 60, row % 5 == 0 ? "#N/A" : std::to_string(row % 11), row * row % 13);
  }
  folder_.write("t.csv", rows);
  write_training_unit(2,
                      "'net': '8n-tanh-1n', 'loss': 'l2', 'data': {'x': 't.csv', 'label': 'y', 'rebase': 'stamp', "
                      "'standardize': true, 'y': null, 'test_x': null, 'test_y': null}");
  answer_of({"run", "unit.json", "--out", "out", "--device", "cpu"});
  answer_of({"predict", "out", "t.csv", "--out", "predictions.npy", "--device", "cpu"});
  folder_.write("net.py", answer_of({"show", "out", "--torch"}));
  EXPECT_THAT(numbers_in(output_of("encode_table.py")), testing::ElementsAre(testing::Lt(1e-5)));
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

// The package in python/, with the programs of this build.
class Python : public PyTorch {
 protected:
  void expect_success(Words words) const {
    words.insert(words.begin(), {python_, "-m"});
    const Outcome outcome =
        run_to_end({.words = words,
                    .folder = source_file("."),
                    .environment = {"PYTHONPATH=" + source_file("python").string(), "HF_HUB_OFFLINE=1",
                                    "PYTHONDONTWRITEBYTECODE=1",
                                    fmt::format("PATH={}:{}", built_file(".").string(), std::getenv("PATH"))}});
    EXPECT_THAT(outcome, exits(0)) << outcome.out;
  }
};

TEST_F(Python, PassesItsTestsWithTheRealLibraries) {
  expect_success({"pytest", "--quiet", "-p", "no:cacheprovider", "--basetemp", folder_ / "tests", "tests/python"});
}

TEST_F(Python, HasTheTypesThatItDeclares) {
  expect_success({"mypy", "--cache-dir", folder_ / "cache", "python/burro"});
}

}  // namespace
}  // namespace burro::test
