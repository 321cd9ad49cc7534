#include "workunits/data/samples/pooling.h"

#include <algorithm>
#include <limits>

namespace burro {
namespace {

// The sums are of the distances from the first value, so that a large mean does not swamp the deviation.
class Spread {
 public:
  void add(float value) {
    if (count_++ == 0) first_ = least_ = value;
    if (value < least_) at_least_ = 0;
    least_ = std::min(least_, value);
    at_least_ += value == least_ ? 1 : 0;
    const double distance = double{value} - first_;
    sum_ += distance;
    squares_ += distance * distance;
  }

  [[nodiscard]] double variance() const { return squares_ / count_ - (sum_ / count_) * (sum_ / count_); }
  [[nodiscard]] bool has_enough_values() const { return count_ >= 32; }
  // The edge of a picture is mostly its darkest value, and is no sensor.
  [[nodiscard]] bool is_background() const { return 2 * at_least_ > count_; }

 private:
  double count_ = 0;
  double at_least_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  float first_ = 0;
  float least_ = 0;
};

// The least variance among the lines that have enough values to tell.
double faintest_of(const std::vector<Spread>& lines) {
  double faintest = std::numeric_limits<double>::infinity();
  for (const Spread& line : lines) {
    if (line.has_enough_values() && !line.is_background()) faintest = std::min(faintest, line.variance());
  }
  return faintest;
}

// A line's signal is drowned if its deviation is under a tenth of that of all values.
Pooling pooling_of_sensors(const Samples& samples) {
  constexpr double kMostRatioOfVariances = 100;

  const auto [channels, height, width] = samples.shape;

  Spread all;
  std::vector<Spread> rows(height);
  std::vector<Spread> columns(width);
  for (std::uint64_t i = 0; i < samples.count * samples.shape.size();) {
    for (Spread& row : rows) {
      for (Spread& column : columns) {
        const float value = samples.value(i++);
        for (Spread* spread : {&all, &row, &column}) spread->add(value);
      }
    }
  }
  const double of_rows = faintest_of(rows);
  const double of_columns = samples.shape.size() <= kMaxMeansOfColumns ? faintest_of(columns) : of_rows;
  if (kMostRatioOfVariances * std::min(of_rows, of_columns) >= all.variance()) return Pooling::kChannels;
  return of_rows <= of_columns ? Pooling::kRows : Pooling::kColumns;
}

}  // namespace

std::vector<std::optional<std::uint64_t>> indicator_counts(const Samples& samples) {
  std::vector<std::optional<std::uint64_t>> counts(samples.shape.channels);
  if (samples.shape.pixels() > 1) return counts;
  const std::vector<std::uint64_t> hot_counts = samples.one_hots.counts();
  const float one = samples.value_of_one();
  for (std::size_t place = 0; place < counts.size(); ++place) {
    if (samples.one_hots.is_category(place)) {
      counts[place] = hot_counts[place];
      continue;
    }
    std::uint64_t ones = 0;
    std::uint64_t sample = 0;
    for (; sample < samples.count; ++sample) {
      const float value = samples.value(sample * counts.size() + place);
      if (value != 0 && value != one) break;
      ones += value == one ? 1 : 0;
    }
    if (sample == samples.count) counts[place] = ones;
  }
  return counts;
}

// Standardised, an indicator that is set in one sample of n becomes the root of n - 1 there.
Pooling pooling_for(const Samples& samples) {
  constexpr std::uint64_t kRare = 20;
  const auto [channels, height, width] = samples.shape;
  if (channels == 1 && height > 1 && width > 1 && !samples.are_bytes()) return pooling_of_sensors(samples);
  const auto is_rare = [&](const std::optional<std::uint64_t>& ones) {
    const std::uint64_t fewer = ones ? std::min(*ones, samples.count - *ones) : 0;
    return fewer > 0 && kRare * fewer < samples.count;
  };
  return std::ranges::any_of(indicator_counts(samples), is_rare) ? Pooling::kNumbers : Pooling::kChannels;
}

}  // namespace burro
