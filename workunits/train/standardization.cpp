#include "workunits/train/standardization.h"

#include <algorithm>
#include <numeric>

#include "kernels/nn/exact_math.h"
#include "workunits/data/samples/pooling.h"
#include "workunits/train/train_unit.h"

namespace burro {
namespace {

// A pool is the values of a sample that share a mean: `runs` runs of `length` values, `stride` apart.
struct Pools {
  std::uint64_t count = 0;
  std::uint64_t length = 1;
  std::uint64_t runs = 1;
  std::uint64_t stride = 0;
  std::vector<std::uint64_t> chosen;  // those that get a mean and a deviation

  // Channels and rows are one run each. A column is one value of each row of its channel.
  [[nodiscard]] std::uint64_t start_of(std::uint64_t pool) const {
    return stride == 0 ? pool * length : pool / stride * stride * runs + pool % stride;
  }
};

Pools pools_of(Shape shape, Pooling pooling) {
  const std::uint64_t channels = shape.channels;
  if (pooling == Pooling::kRows) return {channels * shape.height, shape.width};
  if (pooling == Pooling::kColumns) return {channels * shape.width, 1, shape.height, shape.width};
  return {channels, shape.pixels()};
}

// The mean over each pool of term(value, pool).
template <typename Term>
std::vector<double> pool_means(const Samples& samples, std::span<const std::uint32_t> chosen, const Pools& pools,
                               Term term) {
  std::vector<double> sums(pools.count);
  for (const std::uint32_t sample : chosen) {
    for (const std::uint64_t pool : pools.chosen) {
      const std::uint64_t first = sample * samples.shape.size() + pools.start_of(pool);
      double sum = 0;
      for (std::uint64_t run = 0; run < pools.runs; ++run) {
        for (std::uint64_t i = 0; i < pools.length; ++i)
          sum += term(nn::floored(samples.value(first + run * pools.stride + i)), pool);
      }
      sums[pool] += sum;
    }
  }
  for (double& sum : sums) sum /= static_cast<double>(chosen.size() * pools.runs * pools.length);
  return sums;
}

// Repeats the columns' numbers for each row.
std::vector<float> for_each_value(const std::vector<float>& of_columns, Shape shape) {
  std::vector<float> all;
  for (std::uint64_t i = 0; i < shape.size(); ++i)
    all.push_back(of_columns[i / shape.pixels() * shape.width + i % shape.width]);
  return all;
}

// As in scikit-learn, a class weighs labels / (classes * its labels). One that is absent weighs 1.
std::vector<float> balancing_weights(const TrainUnit& unit, std::span<const std::uint32_t> chosen) {
  const std::vector<std::uint64_t> counts = unit.class_counts(chosen);
  const auto labels = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const auto classes = static_cast<double>(std::ssize(counts) - std::count(counts.begin(), counts.end(), 0));
  std::vector<float> weights;
  for (const std::uint64_t count : counts)
    weights.push_back(count == 0 ? 1 : static_cast<float>(labels / (classes * static_cast<double>(count))));
  return weights;
}

}  // namespace

Standardization standardization_of(const Samples& samples, std::span<const std::uint32_t> chosen, Pooling pooling) {
  Pools pools = pools_of(samples.shape, pooling);
  std::vector<std::optional<std::uint64_t>> indicators(pools.count);
  if (pooling == Pooling::kNumbers) indicators = indicator_counts(samples);
  for (std::uint64_t pool = 0; pool < pools.count; ++pool) {
    if (!indicators[pool]) pools.chosen.push_back(pool);
  }
  Standardization result;
  for (const double mean : pool_means(samples, chosen, pools, [](double value, std::size_t) { return value; })) {
    result.means.push_back(nn::floored(static_cast<float>(mean)));
  }
  const auto squared_distance = [&](double value, std::size_t pool) {
    return (value - result.means[pool]) * (value - result.means[pool]);
  };
  for (const double variance : pool_means(samples, chosen, pools, squared_distance)) {
    // The factor must stay above the floor, and so must what it multiplies.
    const bool is_constant = variance < 0x1p-78;
    result.factors.push_back(is_constant ? 1 : nn::inverse_root(static_cast<float>(std::min(variance, 0x1p78))));
  }
  for (std::uint64_t pool = 0; pool < pools.count; ++pool) {
    if (indicators[pool]) result.factors[pool] = 1 / std::clamp(samples.value_of_one(), 0x1p-39F, 0x1p39F);
  }
  if (pooling != Pooling::kColumns) return result;
  return {for_each_value(result.means, samples.shape), for_each_value(result.factors, samples.shape)};
}

TrainingStatistics statistics_of(const TrainUnit& unit) {
  const DataSet& data = unit.data;
  if (!data.standardize && !data.y_standardize && !unit.loss_options.is_balanced) return {};
  const std::vector<std::uint32_t> training = unit.partition().training;
  TrainingStatistics statistics = unit.start_statistics;
  for (std::size_t i = 0; i < data.given.means.size(); ++i) {
    statistics.inputs.means.push_back(nn::floored(data.given.means[i]));
    statistics.inputs.factors.push_back(1 / data.given.deviations[i]);
  }
  if (data.standardize && statistics.inputs.means.empty())
    statistics.inputs = standardization_of(data.train.x, training, data.pooling);
  if (data.y_standardize && statistics.targets.means.empty())
    statistics.targets = standardization_of(data.train.y.value(), training);
  if (unit.loss_options.is_balanced) statistics.class_weights = balancing_weights(unit, training);
  return statistics;
}

}  // namespace burro
