#include "tests/harness/reference_check.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "nn/graph/random_streams.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

void standardize(reference::Batch& batch, const Samples& training) {
  const reference::Batch all = slice_of(training, 0, training.count);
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
    mode_ = {.is_training = is_training,
             .adds_noise = is_training || !unit.data.train.y,
             .frozen = unit.frozen,
             .seed = unit.seed,
             .draw = is_training ? number : nn::kFirstTestDraw + number};
    inputs_ = slice_of(split.x, first, count);
    if (unit.data.standardize) standardize(inputs_, unit.data.train.x);
    targets_ = slice_of(split.y ? *split.y : split.x, first, count);
    for (std::size_t i = 0; i < unit.layers_that_move_targets(); ++i) {
      if (unit.net.layers()[i].type->traits.moves_pixels) targets_ = reference::moved(unit.net, i, targets_, mode_);
    }
  }

  [[nodiscard]] const reference::Batch& targets() const { return targets_; }
  [[nodiscard]] reference::Batch outputs(const reference::Tensors& tensors) const {
    return reference::forward(unit_.net, tensors, inputs_, mode_).back();
  }
  [[nodiscard]] reference::Array loss_of(const reference::Array& outputs) const {
    return reference::mean_loss(unit_.loss->traits.name, outputs, targets_, unit_.loss_options);
  }
  [[nodiscard]] double loss(const reference::Tensors& tensors) const {
    return loss_of(reference::Array{outputs(tensors).values}).values().front();
  }

  [[nodiscard]] reference::Tensors gradients(const reference::Tensors& tensors) const {
    const std::vector<reference::Batch> values = reference::forward(unit_.net, tensors, inputs_, mode_);
    const reference::Array last{values.back().values};
    loss_of(last).backward({1});
    reference::Tensors all;
    reference::backward(unit_.net, tensors, values, last.gradient(), mode_, all);
    return all;
  }

  [[nodiscard]] double slope(reference::Tensors& tensors, const std::string& name, std::size_t element) const {
    constexpr double kStep = 1e-7;
    double& value = tensors.at(name).at(element);
    const double middle = std::exchange(value, value + kStep);
    const double above = loss(tensors);
    value = middle - kStep;
    const double below = loss(tensors);
    value = middle;
    return (above - below) / (2 * kStep);
  }

 private:
  const TrainUnit& unit_;
  reference::Mode mode_;
  reference::Batch inputs_;
  reference::Batch targets_;
};

// For each of the labels, the outputs of its sample or position.
std::vector<std::vector<double>> logits_of(const reference::Batch& outputs, const reference::Batch& labels) {
  const std::size_t positions = labels.shape.size();
  std::vector<std::vector<double>> logits(labels.values.size());
  for (std::size_t i = 0; i < outputs.values.size(); ++i)
    logits.at(i / outputs.shape.size() * positions + i % positions).push_back(outputs.values[i]);
  return logits;
}

double accuracy_of(const reference::Batch& outputs, const reference::Batch& labels) {
  double hits = 0;
  for (auto label = labels.values.begin(); const std::vector<double>& scores : logits_of(outputs, labels)) {
    if (std::max_element(scores.begin(), scores.end()) - scores.begin() == std::lround(*label++)) ++hits;
  }
  return hits / static_cast<double>(labels.values.size());
}

double agreement_of(const reference::Batch& logits, const reference::Batch& chances) {
  double hits = 0;
  for (std::size_t i = 0; i < chances.values.size(); ++i)
    hits += (logits.values[i] > 0) == (chances.values[i] > 0.5) ? 1 : 0;
  return hits / static_cast<double>(chances.values.size());
}

// The run's last pass was the last of this set. Gives that pass.
ReferencePass expect_forward(const TrainUnit& unit, bool is_training, const TrainingRun& run,
                             const TrainingResult& result) {
  const reference::Tensors tensors = reference::tensors_from((is_training ? unit.start : result.model).tensors);
  const auto samples = static_cast<unsigned>((is_training ? unit.data.train : unit.data.test.value()).x.count);
  const unsigned batches = nn::divide_up(samples, unit.batch);
  const bool has_labels = unit.loss->traits.takes_labels;
  const bool has_logits = unit.loss->traits.takes_probabilities;
  double loss = 0;
  double weight = 0;
  double other = 0;  // the accuracy, or the mean squared error
  reference::Batch outputs;
  for (unsigned number = 0; number < batches; ++number) {
    const ReferencePass pass{unit, is_training, number};
    outputs = pass.outputs(tensors);
    const double share = static_cast<double>(outputs.samples()) / samples;
    const double weight_of_batch = reference::weight_of(pass.targets(), unit.loss_options);
    loss += weight_of_batch * pass.loss(tensors);
    weight += weight_of_batch;
    other +=
        share * (has_labels ? accuracy_of(outputs, pass.targets())
                 : has_logits
                     ? agreement_of(outputs, pass.targets())
                     : reference::mean_loss("l2", reference::Array{outputs.values}, pass.targets()).values().front());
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
  reference::Tensors tensors = reference::tensors_from(unit.start.tensors);
  const reference::Tensors exact = pass.gradients(tensors);
  double largest_of_all = 0;
  for (const auto& [name, gradient] : run.gradients()) {
    double largest = 0;
    for (const float value : gradient.values) largest = std::max<double>(largest, std::abs(value));
    largest_of_all = std::max(largest_of_all, largest);
    ASSERT_THAT(exact.at(name), testing::Pointwise(testing::DoubleNear(1e-4 * largest + 1e-6), gradient.values))
        << name;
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

reference::Batch slice_of(const Samples& samples, std::size_t first, std::size_t count) {
  reference::Batch batch{samples.shape};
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
