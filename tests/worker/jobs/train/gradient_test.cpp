// The twin's outputs, metrics and gradients, against the reference in double and its finite differences.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"
#include "nn/layer_parser.h"
#include "nn/layers/list.h"
#include "tests/harness/example_nets.h"
#include "tests/harness/property.h"
#include "tests/harness/reference_net.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

// The random layers as docs/training.md defines them, with the draws of one pass.
struct RandomLayers {
  const TrainUnit& unit;
  bool is_training;
  unsigned draw;

  [[nodiscard]] nn::RandomWords words_for(std::size_t layer, std::size_t row, std::size_t sample) const {
    return nn::philox(nn::random_stream(unit.seed, layer), draw, static_cast<unsigned>(row),
                      static_cast<unsigned>(sample));
  }

  [[nodiscard]] ReferenceBatch noisy(std::size_t index, ReferenceBatch batch) const {
    const nn::Layer& layer = unit.net.layers()[index];
    if (!is_training && (layer.type->traits.stem == "drop" || unit.data.train.y)) return batch;
    for (std::size_t i = 0; i < batch.values.size(); ++i) {
      const nn::RandomWords words = words_for(index, i % batch.shape.size(), i / batch.shape.size());
      if (layer.type->traits.stem == "drop") {
        batch.values[i] *= words.a * 0x1p-32 < layer.amount ? 0 : 1 / (1.0 - layer.amount);
      } else {
        batch.values[i] += layer.amount * std::sqrt(-2 * std::log(double{nn::uniform(words.a)})) *
                           std::cos(2 * std::numbers::pi * nn::uniform(words.b));
      }
    }
    return batch;
  }

  [[nodiscard]] unsigned offset(unsigned word, unsigned spare, unsigned shift) const {
    return is_training ? static_cast<unsigned>(word * 0x1p-32 * (spare + 2 * shift + 1)) - shift : spare / 2;
  }

  [[nodiscard]] ReferenceBatch moved(std::size_t index, const ReferenceBatch& from) const {
    const nn::Layer& layer = unit.net.layers()[index];
    ReferenceBatch to{{from.shape.channels, layer.output.height, layer.output.width}};
    for (std::size_t sample = 0; sample < from.samples(); ++sample) {
      const nn::RandomWords words = words_for(index, 0, sample);
      const unsigned down = offset(words.a, from.shape.height - to.shape.height, layer.padding.height);
      const unsigned across = offset(words.b, from.shape.width - to.shape.width, layer.padding.width);
      const bool flips = is_training && layer.type->traits.stem == "flip" && words.c >= 0x80000000;
      for (unsigned i = 0; i < to.shape.size(); ++i) {
        const unsigned y = i / to.shape.width % to.shape.height + down;
        const unsigned x = flips ? to.shape.width - 1 - i % to.shape.width : i % to.shape.width + across;
        const bool is_inside = y < from.shape.height && x < from.shape.width;
        to.values.push_back(is_inside ? from.at(sample, i / to.shape.pixels(), y, x) : 0);
      }
    }
    return to;
  }

  ReferenceBatch operator()(std::size_t index, const ReferenceBatch& batch) const {
    const std::string_view type = unit.net.layers()[index].type->traits.stem;
    return type == "drop" || type == "noise" ? noisy(index, batch) : moved(index, batch);
  }
};

ReferenceBatch slice_of(const Samples& samples, std::size_t first, std::size_t count) {
  ReferenceBatch batch{samples.shape};
  const std::size_t size = samples.shape.size();
  for (std::size_t i = first * size; i < (first + count) * size; ++i) batch.values.push_back(samples.value(i));
  return batch;
}

void standardize(ReferenceBatch& batch, const Samples& training) {
  const ReferenceBatch all = slice_of(training, 0, training.count);
  const auto channel_of = [&](std::size_t i) { return i / all.shape.pixels() % all.shape.channels; };
  const auto count = static_cast<double>(training.count * all.shape.pixels());
  std::vector<double> means(all.shape.channels);
  std::vector<double> squares(all.shape.channels);
  for (std::size_t i = 0; i < all.values.size(); ++i) {
    means[channel_of(i)] += all.values[i] / count;
    squares[channel_of(i)] += all.values[i] * all.values[i] / count;
  }
  for (std::size_t i = 0; i < batch.values.size(); ++i) {
    const double mean = means[channel_of(i)];
    batch.values[i] = (batch.values[i] - mean) / std::sqrt(squares[channel_of(i)] - mean * mean);
  }
}

// One batch of the first epoch of a unit that does not shuffle.
class ReferencePass {
 public:
  ReferencePass(const TrainUnit& unit, bool is_training, unsigned number) : unit_{unit} {
    const Split& split = is_training ? unit.data.train : unit.data.test.value();
    const std::size_t first = std::size_t{number} * unit.batch;
    const std::size_t count = std::min<std::size_t>(unit.batch, split.x.count - first);
    const RandomLayers layers{unit, is_training, is_training ? number : nn::kFirstTestDraw + number};
    mode_ = {.training = is_training, .frozen = unit.frozen, .random_layer = layers};
    inputs_ = slice_of(split.x, first, count);
    if (unit.data.standardize) standardize(inputs_, unit.data.train.x);
    targets_ = slice_of(split.y ? *split.y : split.x, first, count);
    for (std::size_t i = 0; i < unit.layers_that_move_targets(); ++i) {
      if (unit.net.layers()[i].type->traits.stem != "noise") targets_ = layers.moved(i, targets_);
    }
  }

  [[nodiscard]] const ReferenceBatch& targets() const { return targets_; }
  [[nodiscard]] ReferenceBatch outputs(const ReferenceTensors& tensors) const {
    return reference_forward(unit_.net, tensors, inputs_, mode_);
  }

  [[nodiscard]] double slope(ReferenceTensors& tensors, const std::string& name, std::size_t element) const {
    constexpr double kStep = 1e-7;
    double& value = tensors.at(name).at(element);
    const double middle = std::exchange(value, value + kStep);
    const double above = reference_loss(unit_.loss->traits.name, outputs(tensors), targets_);
    value = middle - kStep;
    const double below = reference_loss(unit_.loss->traits.name, outputs(tensors), targets_);
    value = middle;
    return (above - below) / (2 * kStep);
  }

 private:
  const TrainUnit& unit_;
  ReferenceMode mode_;
  ReferenceBatch inputs_;
  ReferenceBatch targets_;
};

double hits_of(const ReferenceBatch& outputs, const ReferenceBatch& labels) {
  double hits = 0;
  const double* first = outputs.values.data();
  for (const double label : labels.values) {
    if (std::max_element(first, first + outputs.shape.size()) == first + std::lround(label)) ++hits;
    first += outputs.shape.size();
  }
  return hits;
}

// The run's last pass was the last of this set. Gives that pass.
ReferencePass expect_forward(const TrainUnit& unit, bool is_training, const TrainingRun& run,
                             const TrainingResult& result) {
  const ReferenceTensors tensors = reference_tensors(is_training ? unit.start : result.model);
  const auto samples = static_cast<unsigned>((is_training ? unit.data.train : unit.data.test.value()).x.count);
  const unsigned batches = nn::divide_up(samples, unit.batch);
  const bool has_labels = unit.loss->traits.takes_labels;
  double loss = 0;
  double other = 0;  // the accuracy, or the mean squared error
  ReferenceBatch outputs;
  for (unsigned number = 0; number < batches; ++number) {
    const ReferencePass pass{unit, is_training, number};
    outputs = pass.outputs(tensors);
    const double share = static_cast<double>(outputs.samples()) / samples;
    loss += share * reference_loss(unit.loss->traits.name, outputs, pass.targets());
    other +=
        has_labels ? hits_of(outputs, pass.targets()) / samples : share * reference_loss("l2", outputs, pass.targets());
  }
  const std::string set = is_training ? "" : "test_";
  const std::map<std::string, double>& metrics = result.epochs.at(0);
  EXPECT_NEAR(metrics.at(set + "loss"), loss, 2e-5 * loss);
  if (has_labels) {
    EXPECT_NEAR(metrics.at(set + "accuracy"), other, 1e-6);
  } else if (unit.target_shape().pixels() > 1) {
    EXPECT_NEAR(metrics.at(set + "psnr"), -10 * std::log10(other), 1e-4);
  }
  EXPECT_THAT(run.outputs(static_cast<unsigned>(outputs.samples())),
              testing::Pointwise(testing::DoubleNear(5e-5), outputs.values));
  return {unit, is_training, batches - 1};
}

void expect_gradients(const TrainUnit& unit, const ReferencePass& pass, const TrainingRun& run, unsigned most_probes) {
  ReferenceTensors tensors = reference_tensors(unit.start);
  double largest_of_all = 0;
  for (const auto& [name, gradient] : run.gradients()) {
    double largest = 0;
    for (const float value : gradient.values) largest = std::max<double>(largest, std::abs(value));
    largest_of_all = std::max(largest_of_all, largest);
    const std::size_t size = gradient.values.size();
    // From the last element backwards, in a stride that is prime and so meets every row and column of a filter.
    for (std::size_t probe = 0; probe < std::min<std::size_t>(size, most_probes); ++probe) {
      const std::size_t element = size - 1 - probe * 7919 % size;
      ASSERT_NEAR(gradient.values[element], pass.slope(tensors, name, element), 1e-4 * largest + 1e-6)
          << name << "[" << element << "]";
    }
  }
  EXPECT_GT(largest_of_all, 1e-3) << "the gradients are too small to tell";
}

// The rate is 0, so that every batch sees the starting tensors.
void expect_reference(TrainUnit unit, unsigned most_probes = 24) {
  SCOPED_TRACE(nn::canonical_netdef(unit.net));
  unit.optimizer.rate = 0;
  const train::TrainingSetup training{unit};
  TrainingRun run{training};
  expect_gradients(unit, expect_forward(unit, true, run, run.finish()), run, most_probes);

  add_test_set(unit, unit.batch + 1);
  const train::TrainingSetup testing{unit};
  TrainingRun test_run{testing};
  expect_forward(unit, false, test_run, test_run.finish());
}

// A full batch, and then a short one.
TrainUnit two_batches(Shape input, std::string_view netdef, std::string_view loss = "cross_entropy") {
  TrainUnit unit = made_up_unit(input, netdef, 8, loss);
  unit.batch = 5;
  return unit;
}

// The convolution before them shows the gradient of their input.
void expect_layers(std::initializer_list<const char*> list) {
  for (const std::string layers : list) expect_reference(two_batches({2, 6, 8}, "3c2-" + layers + "-3n"));
}

TEST(Gradients, OfTheExampleOfEveryLayer) {
  for (const nn::LayerType* type : nn::layer_types()) {
    if (type->traits.word.empty()) continue;
    expect_reference(two_batches(type->traits.moves_pixels ? Shape{1, 24, 25} : Shape{1, 6, 8}, net_around(*type)));
  }
}

TEST(Gradients, OfDenseLayers) { expect_layers({"4n", "17n{nobias}", "1n-5n"}); }

TEST(Gradients, OfConvolutions) {
  expect_layers({"2c1", "2c3", "2c3z", "2c2z", "2c4x1{nobias}", "17c2x3", "2c5x7", "2c3{stride=2}",
                 "2c2{stride=3x2,pad=1x2}", "2c1{stride=2,pad=2}", "2c7x9{pad=1}"});
}

TEST(Gradients, OfPools) {
  expect_layers({"mp2", "ap2", "mp3{stride=1}", "ap3{stride=2}", "mp2x3{stride=1x2}", "ap1x2{stride=2x3}",
                 "mp2{stride=3}", "gmp", "gap"});
}

TEST(Gradients, OfActivations) { expect_layers({"prelu", "elu", "sigmoid", "tanh", "scaledtanh", "4n-prelu"}); }

// The layer before one may do it, and the layer after it may undo it.
TEST(Gradients, OfRectifiersBetweenAnyLayers) {
  expect_layers({"relu", "lrelu0.3", "relu-2c2", "lrelu0.3-mp2", "relu-mp3{stride=1}", "lrelu0.3-gmp", "relu-ap2",
                 "lrelu0.3-bn", "bn-relu", "bn-lrelu0.3-gap", "mp2-relu", "tanh-lrelu0.3", "lrelu0.5-lrelu0.3",
                 "lrelu0.3-prelu", "lrelu0.3-noise", "lrelu1", "lrelu0.3-drop"});
  expect_reference(two_batches({2, 3, 3}, "lrelu0.3-4n-lrelu0.2", "l2"));
}

TEST(Gradients, OfBatchNorm) { expect_layers({"bn", "4n-bn", "bn-tanh-bn"}); }

TEST(Gradients, PassThroughFrozenLayers) {
  for (const char* name : {"conv1", "bn1", "conv2", "prelu1", "dense1"}) {
    TrainUnit unit = two_batches({2, 4, 5}, "3c2-lrelu0.3-bn-lrelu0.2-2c2-prelu-3n");
    unit.frozen = {name};
    expect_reference(unit);
  }
}

TEST(Gradients, OfRandomLayers) {
  expect_layers({"drop", "drop0.2", "noise0.3", "rt1x2", "rp3x4", "flip", "flip-rt1-drop-rp4-noise"});
}

// The MS-SSIM of unrelated images is almost 0, and so are its gradients.
TrainUnit with_similar_targets(TrainUnit unit) {
  const Samples& x = unit.data.train.x;
  const ReferenceBatch outputs = reference_forward(unit.net, reference_tensors(unit.start), slice_of(x, 0, x.count));
  std::vector<float>& targets = unit.data.train.y.value().floats;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    targets[i] = static_cast<float>(0.6 * outputs.values.at(i) + 0.2 * targets[i]);
  }
  return unit;
}

TEST(Gradients, OfEachLoss) {
  for (const std::string_view loss : {"l1", "l2", "ms_ssim", "mix"}) {
    expect_reference(with_similar_targets(two_batches({2, 4, 6}, "2c2-sigmoid", loss)));
  }
  expect_reference(two_batches({2, 4, 6}, "2c2"));
  expect_reference(two_batches({5}, "3n", "l1"));
}

TEST(Gradients, OfMsSsimBeyondItsWidestWindow) {
  for (const Shape shape : {Shape{1, 35, 2}, Shape{1, 2, 35}}) {
    expect_reference(with_similar_targets(made_up_unit(shape, "1c3z-sigmoid", 2, "ms_ssim")));
  }
}

TEST(Gradients, OfSumsThatAreCutIntoParts) {
  expect_reference(made_up_unit({5}, "300n-tanh-150n-relu-3n", 3), 8);
  expect_reference(made_up_unit({1, 12, 11}, "2c1-bn-prelu-gap-3n", 70), 4);
}

TEST(Gradients, WithTargetsThatMoveWithTheInputs) {
  const TrainUnit unit = two_batches({2, 6, 7}, "rt1-noise-flip-rp4x5-3c3z-flip-3c1", "l2");
  EXPECT_EQ(unit.layers_that_move_targets(), 4U);
  expect_reference(unit);
}

TEST(Gradients, OfADenoiserOfStandardizedInputs) {
  TrainUnit unit = two_batches({2, 4, 5}, "noise0.2-2c3z", "l1");
  unit.data.train.y.reset();
  unit.data.standardize = true;
  expect_reference(unit);
}

// Each entry is a layer of a netdef or "add", and the values that it takes. Without those it takes the last one.
using GraphText = std::vector<std::pair<std::string, std::vector<nn::ValueId>>>;

nn::Graph graph_of(const GraphText& text) {
  nn::Graph net;
  for (const auto& [layer, inputs] : text) {
    net.append(layer == "add" ? nn::Layer{.type = nn::add_layers().front()} : nn::parse_layer(layer).front(), inputs);
  }
  return net;
}

TEST(Gradients, OfValuesWithSeveralUsers) {
  for (const GraphText& text : std::vector<GraphText>{
           // A residual block, whose rectified input has two users.
           {{"3c1", {}},
            {"lrelu0.3", {}},
            {"3c3z", {}},
            {"bn", {}},
            {"add", {2, 4}},
            {"lrelu0.2", {}},
            {"mp2", {}},
            {"3n", {}}},
           // A product's output is used both as it is and rectified.
           {{"2c1", {}}, {"relu", {}}, {"add", {1, 2}}, {"3n", {}}},
           // One value three times, and the net's input, which needs no gradient.
           {{"2c3z", {}}, {"add", {1, 1, 0, 1}}, {"tanh", {}}, {"3n", {}}},
           // Two branches, of which one learns nothing.
           {{"sigmoid", {}}, {"2c1", {0}}, {"drop", {}}, {"add", {1, 3}}, {"gap", {}}, {"3n", {}}}}) {
    expect_reference(made_up_unit({2, 4, 4}, graph_of(text), 5));
  }
}

TEST(Gradients, OfRandomGraphs) {
  check_property(40, [] {
    constexpr std::array kLayers{"2c1", "2c3z", "bn", "lrelu0.3", "lrelu0.5", "tanh", "prelu", "noise", "add", "add"};
    GraphText text{{"2c1", {}}};
    std::set<nn::ValueId> unused{1};
    for (unsigned more = pick_small(2, 8); more > 0; --more) {
      auto& [layer, inputs] = text.emplace_back(kLayers.at(pick(0, kLayers.size() - 1)), std::vector<nn::ValueId>{});
      for (int count = layer == "add" ? 2 : 1; count > 0; --count)
        unused.erase(inputs.emplace_back(pick(1, text.size() - 1)));
      unused.insert(text.size());
    }
    if (unused.size() > 1) text.push_back({"add", {unused.begin(), unused.end()}});
    text.push_back({"3n", {}});
    expect_reference(made_up_unit({2, 3, 3}, graph_of(text), 4), 6);
  });
}

}  // namespace
}  // namespace burro::test
