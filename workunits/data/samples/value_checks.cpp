#include "workunits/data/samples/value_checks.h"

#include <fmt/core.h>

#include "support/log.h"

namespace burro {
namespace {

constexpr double kTinyWidth = 0x1p-32;  // 256 times the floor
constexpr double kHugeWidth = 0x1p40;   // twice the largest deviation that standardising undoes

// A list of numbers has a range for each. Other samples have one for all their values, or for each line or channel.
std::vector<ValueRange> ranges_of(const Array& array, bool by_first_extent) {
  const bool is_flat = array.extents.size() <= 1;
  if (is_flat && !array.ranges.empty()) return array.ranges;
  std::vector<ValueRange> ranges(is_flat ? array.sample_size() : by_first_extent ? array.extents[0] : 1);
  const std::uint64_t run = array.sample_size() / ranges.size();
  for (std::uint64_t at = 0; at < array.count * array.sample_size();) {
    for (ValueRange& range : ranges) {
      for (std::uint64_t i = 0; i < run; ++i) range.add(array.value(at++));
    }
  }
  return ranges;
}

std::string name_of_value(const Array& array, std::size_t index) {
  if (!array.value_names.empty()) return array.value_names[index];
  return array.extents.size() == 1 ? fmt::format("value {}", index + 1) : "the array";
}

// Only values that had more digits than fp32 have ranges.
void check_rounding(const Array& array, const ValueTreatment& treatment) {
  constexpr double kTooFewSteps = 16;
  for (std::size_t i = 0; i < array.ranges.size(); ++i) {
    if (!array.ranges[i].is_too_fine_for_fp32()) continue;
    const std::string fault =
        fmt::format("fp32 can hardly tell apart the values of {}, which vary too little for their size; {}",
                    name_of_value(array, i),
                    array.rows.empty() || !treatment.prefix.empty() ? "subtract a constant from them"
                                                                    : R"(name the column in "rebase")");
    if (array.ranges[i].is_too_fine_for_fp32(kTooFewSteps)) array.fail(fault);
    log::warning("{}: {}", array.file, fault);
  }
}

// Masks and counts are no pixels. Divided by 255, they would be next to nothing.
std::optional<float> scale_of_bytes(const Array& array, const ValueTreatment& treatment) {
  constexpr int kSmall = 16;
  if (treatment.scale || !treatment.bytes_are_pixels || treatment.standardize == true) return treatment.scale;
  if (std::ranges::any_of(array.all_bytes(), [](int byte) { return byte > kSmall; })) return std::nullopt;
  const int most = std::ranges::max(array.all_bytes());
  if (most == 0) return std::nullopt;
  log::detail("{}: no byte is above {}, so they are not divided by 255", array.file, most);
  return 1;
}

// The widths of the ranges that have any, and whose the least and the most are.
struct Widths {
  ValueRange range;
  std::size_t narrowest = 0;
  std::size_t widest = 0;

  // What is narrower than `least_share` of the widest is left out.
  Widths(const std::vector<ValueRange>& ranges, double least_share) {
    double most = 0;
    for (const ValueRange& each : ranges) most = std::max(most, each.width());
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const double width = ranges[i].width();
      if (width <= std::max(least_share * most, 0x1p-48 * ranges[i].magnitude())) continue;
      if (width < range.least) narrowest = i;
      if (width > range.most) widest = i;
      range.add(width);
    }
  }

  [[nodiscard]] bool survive(double scale) const {
    return range.least * scale >= kTinyWidth && range.most * scale <= kHugeWidth;
  }
};

}  // namespace

ValueTreatment treatment_that_keeps_values(const Array& array, ValueTreatment treatment) {
  constexpr int kMostExponent = 90;
  constexpr double kMostRatioUnstandardised = 1024;
  if (!array.all_bytes().empty()) treatment.scale = scale_of_bytes(array, treatment);
  if (!array.all_bytes().empty() && treatment.scale.value_or(1) == 1) return treatment;
  check_rounding(array, treatment);
  const bool is_flat = array.extents.size() <= 1;
  // Sensors may differ by any factor, but a picture's edge may hold only the noise of a double's rounding.
  const Widths widths{ranges_of(array, treatment.standardize == true), is_flat ? 0 : 0x1p-50};
  if (widths.range.is_empty() || widths.survive(treatment.scale.value_or(1))) return treatment;

  // A power of two changes no digit. This one puts 1 midway between the narrowest and the widest, if the narrowest
  // allows.
  const int narrowest = std::ilogb(widths.range.least);
  const int exponent = std::max(-(narrowest + std::ilogb(widths.range.most)) / 2, std::ilogb(kTinyWidth) - narrowest);
  const float scale = std::ldexp(1.0F, std::clamp(exponent, -kMostExponent, kMostExponent));
  const bool are_unlike = widths.range.most > kMostRatioUnstandardised * widths.range.least;
  if (!treatment.scale && widths.survive(scale) && (!are_unlike || treatment.standardize != false)) {
    log::detail("{}: the values are too {} to train on as they are, so they are multiplied by {}{}", array.file,
                scale > 1 ? "small" : "large", scale, is_flat && !treatment.standardize ? " and standardised" : "");
    treatment.scale = scale;
    if (is_flat) treatment.standardize = treatment.standardize.value_or(true);
    return treatment;
  }
  const bool is_tiny = widths.range.least * treatment.scale.value_or(1) < kTinyWidth;
  const std::string name = name_of_value(array, is_tiny ? widths.narrowest : widths.widest);
  const std::string cure = !widths.survive(scale) ? "save it in another unit, or leave it out"
                           : treatment.scale      ? fmt::format(R"({} "{}scale", or leave that key out)",
                                                           is_tiny ? "raise" : "lower", treatment.prefix)
                                                  : fmt::format(R"(say "{}standardize": true)", treatment.prefix);
  array.fail(is_tiny ? fmt::format("{} spans less than 2e-10, and values below 9e-13 count as 0; {}", name, cure)
                     : fmt::format("{} spans more than 1e12, which is too much to train on; {}", name, cure));
}

std::vector<ValueRange> channel_ranges(const Samples& samples) {
  std::vector<ValueRange> ranges(samples.shape.channels);
  std::vector<std::size_t> dense;
  const std::vector<std::uint64_t> hot_counts = samples.one_hots.counts();
  for (std::size_t channel = 0; channel < ranges.size(); ++channel) {
    if (samples.one_hots.is_category(channel)) {
      ranges[channel] = {hot_counts[channel] < samples.count ? 0 : samples.value_of_one(),
                         hot_counts[channel] > 0 ? samples.value_of_one() : 0};
    } else {
      dense.push_back(channel);
    }
  }
  const std::uint64_t pixels = samples.shape.pixels();
  for (std::uint64_t sample = 0; sample < samples.count; ++sample) {
    for (const std::size_t channel : dense) {
      const std::uint64_t first = (sample * ranges.size() + channel) * pixels;
      for (std::uint64_t pixel = 0; pixel < pixels; ++pixel) ranges[channel].add(samples.value(first + pixel));
    }
  }
  return ranges;
}

}  // namespace burro
