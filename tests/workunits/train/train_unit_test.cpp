#include "workunits/train/train_unit.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"
#include "tests/harness/stored_bytes.h"
#include "tests/harness/temporary_folder.h"
#include "workunits/exact_json.h"
#include "workunits/result.h"

namespace burro::test {
namespace {

using Cases = std::initializer_list<std::pair<std::string, std::string>>;

// The tests' JSON and messages have ' for each ".
std::string with_quotes(std::string text) {
  std::replace(text.begin(), text.end(), '\'', '"');
  return text;
}

class RunnableTraining : public testing::Test {
 protected:
  RunnableTraining() {
    write_idx("x", {10, 8, 8});
    write_idx("y", {10});
    write_idx("flat", {10, 64});
  }

  // Its bytes are 0, 1, 2, 0, ...
  void write_idx(const char* name, const std::vector<std::uint32_t>& lengths) const {
    std::string bytes{0, 0, 8, static_cast<char>(lengths.size())};
    std::size_t count = 1;
    for (const std::uint32_t length : lengths) {
      for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(length >> shift);
      count *= length;
    }
    for (std::size_t i = 0; i < count; ++i) bytes += static_cast<char>(i % 3);
    folder_.write(name, bytes);
  }

  // `keys` replace those of a small classifier.
  [[nodiscard]] TrainUnit parse(const std::string& keys) const {
    Json object = parse_exact_json(with_quotes("{'kind': 'train', 'net': '3n', 'data': {" + data_ + "}}"));
    object.update(parse_exact_json(with_quotes("{" + keys + "}")));
    return TrainUnit::parse(object, [&](const std::string& name) { return folder_ / name; });
  }

  // Of the canonical keys that `parse` does not supply.
  void expect_canonical(Cases cases) const {
    for (const auto& [keys, canonical] : cases) {
      Json object = parse(keys).canonical();
      for (const char* key : {"kind", "net", "data"}) EXPECT_EQ(object.erase(key), 1U);
      EXPECT_EQ(object, Json::parse(with_quotes("{" + canonical + "}"))) << keys;
    }
  }

  void expect_refusals(Cases cases) const {
    for (const auto& entry : cases) {
      EXPECT_THAT([&] { return parse(entry.first); }, fails_with<InputError>(with_quotes(entry.second))) << entry.first;
    }
  }

  TemporaryFolder folder_;
  std::string data_ = "'x': 'x', 'y': 'y'";
};

TEST_F(RunnableTraining, ItsCanonicalFormOmitsEveryDefault) {
  expect_canonical({
      {"", ""},
      {"'loss': 'Cross-Entropy', 'optimizer': 'SGD', 'schedule': 'constant', 'init': 'PyTorch', 'freeze': [],"
       "'batch': 128, 'epochs': 1, 'steps': null, 'seed': 0, 'shuffle': true, 'arithmetic': 1",
       ""},
      {"'optimizer': {'lr': 1e-3, 'momentum': 0, 'nesterov': false}, 'schedule': {'warmup': 0}", ""},
      {"'optimizer': {'name': 'adamw', 'betas': [0.9, 0.999], 'eps': 1e-8, 'weight_decay': 0.01}",
       "'optimizer': {'name': 'adamw'}"},
      {"'optimizer': {'name': 'adam', 'rate': 0.001, 'weight_decay': 0}", "'optimizer': {'name': 'adam'}"},
      {"'optimizer': {'name': 'rmsprop', 'rate': 0.01, 'alpha': 0.99, 'epsilon': 1e-8, 'momentum': 0}",
       "'optimizer': {'name': 'rmsprop'}"},
      {"'optimizer': {'name': 'adagrad', 'rate': 0.01, 'epsilon': 1e-10}", "'optimizer': {'name': 'adagrad'}"},
      {"'optimizer': {'name': 'muon', 'momentum': 0.95, 'betas': [0.9, 0.99], 'weight_decay': 0.1}",
       "'optimizer': {'name': 'muon'}"},
      {"'optimizer': {'name': 'adadelta', 'rate': 1, 'rho': 0.9, 'epsilon': 1e-6}",
       "'optimizer': {'name': 'adadelta'}"},
      {"'schedule': {'name': 'step', 'every': 1, 'factor': 0.1}", "'schedule': {'name': 'step'}"},
  });
}

TEST_F(RunnableTraining, ItsCanonicalFormKeepsAllElse) {
  for (const char* keys : {
           "'batch': 65536, 'epochs': 1000000, 'seed': 18446744073709551615, 'shuffle': false, 'init': 'he'",
           "'steps': 1, 'init': 'xavier', 'freeze': ['dense1']",
           "'optimizer': {'rate': 1e30, 'momentum': 1, 'nesterov': true, 'weight_decay': 1e-12}",
           "'optimizer': {'name': 'adamw', 'beta1': 0, 'beta2': 1e-6, 'epsilon': 1e-18, 'weight_decay': 0}",
           "'epochs': 9, 'schedule': {'name': 'step', 'every': 3, 'factor': 0.3, 'warmup': 7}",
           "'schedule': {'name': 'cosine', 'final_rate': 0.0001}",
       }) {
    expect_canonical({{keys, keys}});
  }
  expect_canonical({
      {"'optimizer': {'name': 'adam', 'betas': [0.5, 0.75]}",
       "'optimizer': {'name': 'adam', 'beta1': 0.5, 'beta2': 0.75}"},
      {"'net': '3n-bn', 'freeze': ['Dense1', 'bn1', 'dense1']", "'freeze': ['bn1', 'dense1']"},
      {"'freeze': 'dense1'", "'freeze': ['dense1']"},
      {"'net': '1n', 'loss': 'MSE'", "'loss': 'l2'"},
      {"'net': '1n', 'loss': 'mae'", "'loss': 'l1'"},
      {"'net': '64n', 'loss': 'MS-SSIM', 'data': {'x': 'x'}", "'loss': 'ms_ssim'"},
  });
  EXPECT_EQ(parse("'net': '2 * 3N{Relu}'").canonical()["net"], "3n-relu-3n-relu");
}

TEST_F(RunnableTraining, ASlipIsReportedBeforeTheDataAreRead) {
  data_ = "'x': 'gone', 'y': 'gone'";
  expect_refusals({
      {"'epoch': 2", "did you mean 'epochs'?"},
      {"'arithmetic': 4, 'new_key': 1", "upgrade"},
      {"'arithmetic': 0", "'arithmetic' must be 1, 2 or 3"},
      {"'net': null", "'net' is missing"},
      {"'data': null", "'data' is missing"},
      {"'net': '3q'", "'net': layer 1, '3q'"},
      {"'loss': 'hinge'", "the choices are cross_entropy, l1, l2, ms_ssim, mix"},
      {"'optimizer': 'adan'", "did you mean 'adam'?"},
      {"'optimizer': 3", "'optimizer': expected a name"},
      {"'optimizer': {'name': 'adam', 'momentum': 0.9}", "for adam, unknown key 'momentum'"},
      {"'optimizer': {'betas': [0.9, 0.9]}", "for sgd, unknown key 'betas'"},
      {"'optimizer': {'lr': 1, 'rate': 1}", "give only one"},
      {"'optimizer': {'name': 'adam', 'betas': [0.9]}", "two numbers"},
      {"'optimizer': {'name': 'adam', 'betas': [0.9, 0.9], 'beta1': 0.9}", "give only one"},
      {"'optimizer': {'nesterov': true}", "needs a 'momentum'"},
      {"'schedule': {'name': 'cosine', 'every': 2}", "for cosine, unknown key 'every'"},
      {"'epochs': 2, 'steps': 2", "not both"},
      {"'freeze': 'dense2'", "no layer 'dense2' with tensors; did you mean 'dense1'?"},
      {"'net': 'relu', 'freeze': 'relu1'", "no layer 'relu1' with tensors"},
      {"'freeze': [1]", "expected names of layers"},
      {"'init': 'xaiver'", "did you mean 'xavier'?"},
  });
}

TEST_F(RunnableTraining, NoLimitCanBePassed) {
  write_idx("many", {3000, 1});
  expect_refusals({
      {"'batch': 0", "'batch' must be from 1 to 65536"},
      {"'batch': 65537", "'batch' must be from 1 to 65536"},
      {"'epochs': 1000001", "'epochs' must be from 1 to 1000000"},
      {"'steps': 2147483649", "'steps' must be from 1 to 2147483648"},
      {"'steps': 1000001", "take 1000001 epochs"},
      {"'data': {'x': 'many'}, 'loss': 'l2', 'net': '1n', 'batch': 1, 'epochs': 1e6", "take 3000000000 steps"},
      {"'seed': -1", "'seed' must be from 0"},
      {"'seed': 18446744073709551616", "'seed' must be from 0"},
      {"'optimizer': {'rate': -0.1}", "'rate' must be 0, or from 1e-12 to 1e30"},
      {"'optimizer': {'rate': 'inf'}", "'rate' must be 0, or from 1e-12 to 1e30"},
      {"'optimizer': {'weight_decay': 1e-13}", "'weight_decay' must be 0, or from 1e-12"},
      {"'optimizer': {'momentum': 1e-7}", "'momentum' must be 0, or from 1e-6 to 1"},
      {"'optimizer': {'name': 'adam', 'beta2': 0.999999999}", "to below 1"},
      {"'optimizer': {'name': 'adam', 'eps': 0}", "'epsilon' must be from 1e-18 to 1"},
      {"'schedule': {'name': 'step', 'every': 0}", "'every' must be from 1"},
      {"'schedule': {'name': 'step', 'factor': 2}", "'factor' must be 0, or from 1e-12 to 1"},
  });
}

TEST_F(RunnableTraining, ABatchThatIsTooLargeIsToldWhatFits) {
  write_idx("x", {2100, 8, 8});
  write_idx("y", {2100});
  EXPECT_NO_THROW((void)parse("'net': '500000c1-gap-3n', 'batch': 32"));
  EXPECT_NO_THROW((void)parse("'net': '4096c1-gap-3n', 'batch': 65536"));
  expect_refusals({
      {"'net': '500000c1-gap-3n', 'batch': 33", "conv1 (500000c1), of the shape 500000x8x8; lower 'batch' to 32"},
      {"'net': '1c1{pad=128}-gap-3n', 'batch': 2000", "lower 'batch' to 1920"},
      {"'net': '12*1c1{pad=128}-gap-3n', 'batch': 1", "use smaller images"},
  });
  write_idx("large", {1, 1, 1025, 2048});
  data_ = "'x': 'large'";
  EXPECT_NO_THROW((void)parse("'net': '1c1', 'loss': 'l1'"));
  expect_refusals({{"'net': '1c1', 'loss': 'mix'", "too large for MS-SSIM"}});
}

TEST_F(RunnableTraining, ItsNetMustSuitItsData) {
  EXPECT_NO_THROW((void)parse("'net': '1c7'"));
  EXPECT_NO_THROW((void)parse("'net': '1c3z', 'loss': 'l2', 'data': {'x': 'x', 'y': 'flat', 'y_scale': 1}"));
  expect_refusals({
      {"'net': '2n'",
       "layer 1, dense1 (2n), which gives 2 outputs, but the label 2 (" + parse("").data.highest_label.place},
      {"'net': '1048577n'", "at most 1048576 classes"},
      {"'data': {'x': 'x'}", "label"},
      {"'net': '8c3z-gap-3n', 'data': {'x': 'flat', 'y': 'y'}", "give 'data' their 'shape'"},
      {"'net': '2n', 'loss': 'l2'", "which gives 2, but the target has the shape 1"},
      {"'net': '4c2{stride=2}', 'loss': 'l1', 'data': {'x': 'x'}", "4x4x4, but the target, which is 'x' itself, has"},
      {"'net': '64n', 'loss': 'mix', 'data': {'x': 'flat'}", "compare images"},
  });
}

TEST_F(RunnableTraining, LeadingAugmentationMovesOnlyTargetsThatLieOverTheInput) {
  const TrainUnit denoiser = parse("'net': 'rt1-noise-rp6x4-1c3z-noise', 'loss': 'l2', 'data': {'x': 'x'}");
  EXPECT_EQ(denoiser.layers_that_move_targets(), 3U);
  EXPECT_EQ(denoiser.target_shape(), (Shape{1, 6, 4}));

  write_idx("colour", {10, 3, 8, 8});
  EXPECT_EQ(parse("'net': 'rp4-3c1', 'loss': 'l2', 'data': {'x': 'x', 'y': 'colour'}").target_shape(),
            (Shape{3, 4, 4}));

  write_idx("small", {10, 6, 6});
  for (const char* keys : {"'net': 'flip-1c3', 'loss': 'l2', 'data': {'x': 'x', 'y': 'small'}",
                           "'net': '1c3z-flip', 'loss': 'l2', 'data': {'x': 'x'}"})
    EXPECT_THAT([&] { static_cast<void>(parse(keys)); },
                fails_with<InputError>("moves the pixels but not their targets"));
  EXPECT_EQ(parse("'net': 'flip-3n'").layers_that_move_targets(), 0U);
}

TEST_F(RunnableTraining, TheHoldoutIsRoundedAndLeavesASampleOfEachOfThreeClasses) {
  for (const auto& [share, samples] : Cases{{"0", "0"}, {"0.01", "1"}, {"0.24", "2"}, {"0.25", "3"}, {"0.99", "7"}}) {
    const TrainUnit unit = parse("'data': {'x': 'x', 'y': 'y', 'holdout': " + share + "}");
    EXPECT_EQ(std::to_string(unit.held_out_samples()), samples) << share;
  }
}

TEST_F(RunnableTraining, AShortLastBatchCountsAsAStep) {
  EXPECT_EQ(parse("'batch': 4, 'epochs': 2").total_steps(), 6U);
  EXPECT_EQ(parse("'batch': 4, 'steps': 6").epochs, 2U);
  EXPECT_EQ(parse("'batch': 4, 'steps': 7").epochs, 3U);
}

TEST_F(RunnableTraining, StartsFromAFileThatHoldsExactlyItsTensors) {
  const std::string keys = "'net': 'bn', 'init': 'start'";
  const Tensor one{{1}, {1}};
  const ModelFile exact{{{"bn1.weight", one}, {"bn1.bias", one}, {"bn1.running_mean", one}, {"bn1.running_var", one}}};
  const auto write_with = [&](const std::string& name, const Tensor& tensor) {
    ModelFile model{exact.tensors, {{"note", name}}};
    model.tensors[name] = tensor;
    folder_.write("start", safetensors_bytes(model));
  };

  write_with("bn1.num_batches_tracked", one);
  EXPECT_EQ(parse(keys).canonical()["init"], sha256(safetensors_bytes(exact)));
  expect_refusals({{"'net': 'bn-3n', 'init': 'start'", "dense1.weight of layer 2, dense1 (3n), is missing"}});
  write_with("fc.weight", one);
  expect_refusals({{keys, "'init': in 'start', the tensor 'fc.weight' belongs to no layer"}});
  write_with("bn1.bias", {{1, 1}, {1}});
  expect_refusals({{keys, "bn1.bias has the shape (1, 1), but layer 1, bn1 (bn), needs (1)"}});
  write_with("bn1.running_var", {{1}, {-1}});
  expect_refusals({{keys, "negative variance"}});
}

void expect_shortest_text(float number) {
  std::array<char, 32> letters{};
  const std::string text{letters.data(), std::to_chars(letters.data(), letters.data() + letters.size(), number).ptr};
  const std::string result = result_text(float_json(number), Json::object());
  EXPECT_EQ(result, "{\n \"format\": 1,\n \"unit\": " + text + "\n}\n");
  EXPECT_EQ(unit_digest(float_json(number)), sha256(text));
  EXPECT_EQ(unit_digest(Json::parse(result)["unit"]), sha256(text));
}

TEST(ResultText, PrintsAFloatAsToCharsDoes) {
  for (const float number : {0.0F, 1.0F, -0.1F, 1e-4F, 1e5F, 12345678848.0F, 7.038531e-26F, 1e-45F, 3.4028235e38F}) {
    expect_shortest_text(number);
  }
  check_property(1000, [] { expect_shortest_text(std::bit_cast<float>(pick_small(0, 0x7f7fffff))); });
}

TEST(ResultText, LaysOutAllElseAsDumpDoes) {
  const Json result = Json::parse(R"({"format": 1, "unit": {"a": [], "b": {}, "c\"": [1, {"d": null}, [-2, "é\n"]]}})");
  EXPECT_EQ(result_text(result["unit"], Json::object()), result.dump(1) + "\n");
  EXPECT_EQ(unit_digest(result["unit"]), sha256(result["unit"].dump()));
}

}  // namespace
}  // namespace burro::test
