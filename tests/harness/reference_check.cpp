#include "tests/harness/reference_check.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"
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
    const double above = reference_loss(unit_.loss->traits.name, outputs(tensors), targets_, unit_.loss_options);
    value = middle - kStep;
    const double below = reference_loss(unit_.loss->traits.name, outputs(tensors), targets_, unit_.loss_options);
    value = middle;
    return (above - below) / (2 * kStep);
  }

 private:
  const TrainUnit& unit_;
  ReferenceMode mode_;
  ReferenceBatch inputs_;
  ReferenceBatch targets_;
};

double accuracy_of(const ReferenceBatch& outputs, const ReferenceBatch& labels) {
  double hits = 0;
  for (auto label = labels.values.begin(); const std::vector<double>& scores : logits_of(outputs, labels)) {
    if (std::max_element(scores.begin(), scores.end()) - scores.begin() == std::lround(*label++)) ++hits;
  }
  return hits / static_cast<double>(labels.values.size());
}

double agreement_of(const ReferenceBatch& logits, const ReferenceBatch& chances) {
  double hits = 0;
  for (std::size_t i = 0; i < chances.values.size(); ++i)
    hits += (logits.values[i] > 0) == (chances.values[i] > 0.5) ? 1 : 0;
  return hits / static_cast<double>(chances.values.size());
}

// The run's last pass was the last of this set. Gives that pass.
ReferencePass expect_forward(const TrainUnit& unit, bool is_training, const TrainingRun& run,
                             const TrainingResult& result) {
  const ReferenceTensors tensors = reference_tensors(is_training ? unit.start : result.model);
  const auto samples = static_cast<unsigned>((is_training ? unit.data.train : unit.data.test.value()).x.count);
  const unsigned batches = nn::divide_up(samples, unit.batch);
  const bool has_labels = unit.loss->traits.takes_labels;
  const bool has_logits = unit.loss->traits.takes_probabilities;
  double loss = 0;
  double weight = 0;
  double other = 0;  // the accuracy, or the mean squared error
  ReferenceBatch outputs;
  for (unsigned number = 0; number < batches; ++number) {
    const ReferencePass pass{unit, is_training, number};
    outputs = pass.outputs(tensors);
    const double share = static_cast<double>(outputs.samples()) / samples;
    const double weight_of_batch = reference_weight(pass.targets(), unit.loss_options);
    loss += weight_of_batch * reference_loss(unit.loss->traits.name, outputs, pass.targets(), unit.loss_options);
    weight += weight_of_batch;
    other += share * (has_labels   ? accuracy_of(outputs, pass.targets())
                      : has_logits ? agreement_of(outputs, pass.targets())
                                   : reference_loss("l2", outputs, pass.targets()));
  }
  const std::string set = is_training ? "" : "test_";
  const std::map<std::string, double>& metrics = result.epochs.at(0);
  EXPECT_NEAR(metrics.at(set + "loss"), loss / weight, 2e-5 * loss / weight);
  if (has_labels || has_logits) {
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

}  // namespace

ReferenceBatch slice_of(const Samples& samples, std::size_t first, std::size_t count) {
  ReferenceBatch batch{samples.shape};
  const std::size_t size = samples.shape.size();
  for (std::size_t i = first * size; i < (first + count) * size; ++i) batch.values.push_back(samples.value(i));
  return batch;
}

// The rate is 0, so that every batch sees the starting tensors.
void expect_reference(TrainUnit unit, unsigned most_probes) {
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

TrainUnit two_batches(Shape input, std::string_view netdef, std::string_view loss) {
  TrainUnit unit = made_up_unit(input, netdef, 8, loss);
  unit.batch = 5;
  return unit;
}

}  // namespace burro::test
