#include "workunits/train/standardization.h"

#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "workunits/train/train_unit.h"

namespace burro {
namespace {

// The mean over each channel of term(value, channel).
template <typename Term>
std::vector<double> channel_means(const Samples& samples, std::span<const std::uint32_t> chosen, Term term) {
  const std::uint64_t pixels = samples.shape.pixels();
  std::vector<double> sums(samples.shape.channels);
  for (const std::uint32_t sample : chosen) {
    for (std::size_t channel = 0; channel < sums.size(); ++channel) {
      const std::uint64_t first = (sample * sums.size() + channel) * pixels;
      double sum = 0;
      for (std::uint64_t i = 0; i < pixels; ++i) sum += term(nn::floored(samples.value(first + i)), channel);
      sums[channel] += sum;
    }
  }
  for (double& sum : sums) sum /= static_cast<double>(chosen.size() * pixels);
  return sums;
}

// As in scikit-learn, a class weighs labels / (classes * its labels). One that is absent weighs 1.
std::vector<float> balancing_weights(const TrainUnit& unit, std::span<const std::uint32_t> chosen) {
  const std::vector<std::uint64_t> counts = unit.class_counts(chosen);
  const auto labels = static_cast<double>(chosen.size() * unit.data.train.y.value().shape.size());
  const auto classes = static_cast<double>(std::ssize(counts) - std::count(counts.begin(), counts.end(), 0));
  std::vector<float> weights;
  for (const std::uint64_t count : counts)
    weights.push_back(count == 0 ? 1 : static_cast<float>(labels / (classes * static_cast<double>(count))));
  return weights;
}

}  // namespace

Standardization standardization_of(const Samples& samples, std::span<const std::uint32_t> chosen) {
  Standardization result;
  for (const double mean : channel_means(samples, chosen, [](double value, std::size_t) { return value; })) {
    result.means.push_back(nn::floored(static_cast<float>(mean)));
  }
  const auto squared_distance = [&](double value, std::size_t channel) {
    return (value - result.means[channel]) * (value - result.means[channel]);
  };
  for (const double variance : channel_means(samples, chosen, squared_distance)) {
    // The factor must stay above the floor, and so must what it multiplies.
    const bool is_constant = variance < 0x1p-78;
    result.factors.push_back(is_constant ? 1 : nn::inverse_root(static_cast<float>(std::min(variance, 0x1p78))));
  }
  return result;
}

TrainingStatistics statistics_of(const TrainUnit& unit) {
  const DataSet& data = unit.data;
  if (!data.standardize && !data.y_standardize && !unit.loss_options.is_balanced) return {};
  const std::vector<std::uint32_t> training = unit.partition().training;
  TrainingStatistics statistics = unit.start_statistics;
  if (data.standardize && statistics.inputs.means.empty())
    statistics.inputs = standardization_of(data.train.x, training);
  if (data.y_standardize && statistics.targets.means.empty())
    statistics.targets = standardization_of(data.train.y.value(), training);
  if (unit.loss_options.is_balanced) statistics.class_weights = balancing_weights(unit, training);
  return statistics;
}

}  // namespace burro
