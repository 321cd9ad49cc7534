#include "workunits/data/samples/range_check.h"

#include "support/log.h"
#include "support/text.h"
#include "workunits/data/samples/value_checks.h"

namespace burro {
namespace {

constexpr std::size_t kManyValues = 10;

// Up to a few thousand of the channel's values, scattered over the samples and the pixels.
std::vector<float> some_values_of(const Samples& samples, std::size_t channel) {
  constexpr std::uint64_t kEnough = 4096;
  constexpr std::uint64_t kPrime = 2654435761;
  const std::uint64_t pixels = samples.shape.pixels();
  const std::uint64_t count = samples.count * pixels;
  std::vector<float> values;
  for (std::uint64_t i = 0; i < count && i < kEnough; ++i) {
    const std::uint64_t at = i * kPrime % count;
    values.push_back(samples.value(at / pixels * samples.shape.size() + channel * pixels + at % pixels));
  }
  return values;
}

// One channel of the given samples, beside its range in training.
struct ChannelComparison {
  std::vector<float> values;
  ValueRange given;
  TrainedRange trained;
  double base = 0;  // was subtracted from both

  [[nodiscard]] double share_beyond(double margin) const {
    const auto is_beyond = [&](float value) { return value < trained.least - margin || value > trained.most + margin; };
    return static_cast<double>(std::ranges::count_if(values, is_beyond)) / static_cast<double>(values.size());
  }

  // Another unit moves the bulk of the values, and by a good part of their size. Later years and outliers do not.
  [[nodiscard]] bool has_grown() const {
    if (trained.width() == 0) return false;
    const double size = std::max(trained.width(), ValueRange{trained.least + base, trained.most + base}.magnitude());
    return share_beyond(3 * size) > 0.5 || (values.size() >= kManyValues && 3 * share_beyond(size / 4) > 1);
  }

  // All values are far below the least of training, or many are below nearly all of it. A 0 is the same in any unit.
  [[nodiscard]] bool has_shrunk() const {
    if (base != 0 || given.magnitude() == 0 || trained.width() == 0) return false;
    if (10 * given.magnitude() < std::max(trained.least, -trained.most)) return true;
    return 2 * given.magnitude() < trained.small && values.size() - std::ranges::count(values, 0.0F) >= kManyValues;
  }

  // A value is past the range by more than the range's width, or most of many values are outside it, or all are far
  // less.
  [[nodiscard]] bool is_surprising() const {
    const double beyond = std::max(given.most - trained.most, trained.least - given.least);
    if (trained.width() > 0 && beyond > trained.width()) return true;
    if (values.size() >= kManyValues && share_beyond(0) > 0.5) return true;
    return 100 * given.magnitude() < trained.magnitude() &&
           values.size() - std::ranges::count(values, 0.0F) >= 2 * kManyValues;
  }
};

// For each input, its column.
std::vector<const InputColumn*> columns_of_inputs(const std::optional<TableColumns>& columns, std::size_t channels) {
  std::vector<const InputColumn*> inputs;
  if (columns && columns->input_count() == channels) {
    for (const InputColumn& column : columns->inputs) inputs.resize(inputs.size() + column.width(), &column);
  }
  inputs.resize(channels);
  return inputs;
}

}  // namespace

std::vector<TrainedRange> trained_ranges_of(const Samples& samples) {
  std::vector<TrainedRange> ranges;
  for (const ValueRange& range : channel_ranges(samples)) {
    std::vector<float> sizes =
        samples.one_hots.is_category(ranges.size()) ? std::vector<float>{} : some_values_of(samples, ranges.size());
    std::erase(sizes, 0.0F);
    for (float& size : sizes) size = std::abs(size);
    const auto small = sizes.begin() + std::ssize(sizes) / 20;
    std::nth_element(sizes.begin(), small, sizes.end());
    ranges.push_back({range, sizes.size() < kManyValues ? 0 : *small});
  }
  return ranges;
}

std::optional<std::string> RangeCheck::fault_in(const Samples& samples) const {
  const std::vector<ValueRange> given = channel_ranges(samples);
  const std::vector<const InputColumn*> inputs = columns_of_inputs(columns, given.size());
  std::vector<std::string> unlike;
  std::vector<std::string> surprising;
  for (std::size_t i = 0; i < trained.size(); ++i) {
    if (samples.one_hots.is_category(i) || (inputs[i] != nullptr && inputs[i]->dates)) continue;
    const ChannelComparison channel{some_values_of(samples, i), given[i], trained[i],
                                    inputs[i] != nullptr ? inputs[i]->base * scale : 0};
    const bool is_unlike = channel.has_grown() || channel.has_shrunk();
    if (!is_unlike && !channel.is_surprising()) continue;
    const auto typed = [&](double value) {
      return fmt::format("{:.{}g}", (value + channel.base) / scale, channel.base == 0 ? 4 : 12);
    };
    (is_unlike ? unlike : surprising)
        .push_back(fmt::format("{} has {} to {}, against {} to {}",
                               names.size() == given.size() ? names[i] : fmt::format("channel {}", i + 1),
                               typed(given[i].least), typed(given[i].most), typed(trained[i].least),
                               typed(trained[i].most)));
  }
  if (!surprising.empty())
    log::warning("{} goes beyond the range of training, where the answers mean less: {}", file, listed(surprising, 3));
  if (unlike.empty()) return std::nullopt;
  return fmt::format("{} lies far from the range of training; is it scaled otherwise? {}", file, listed(unlike, 3));
}

}  // namespace burro
