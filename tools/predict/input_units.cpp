#include "tools/predict/input_units.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.h"
#include "workunits/data/samples/shaping.h"

namespace burro::predict {
namespace {

constexpr double kDeviations = 4;

// Without the ranges of training, the model's means and deviations stand in for them.
std::vector<TrainedRange> ranges_of_training(const Sources& sources, const StoredModel& model) {
  const std::size_t channels = model.input().channels;
  if (sources.ranges.size() == channels) return sources.ranges;
  if (model.was_trained_on_bytes) return {channels, {{0, 1}, /*small=*/0.02}};
  const auto& [means, factors] = model.inputs;
  std::vector<TrainedRange> ranges(means.empty() ? 0 : channels);
  for (std::size_t i = 0; i < means.size(); ++i) {
    for (const double side : {-kDeviations, kDeviations})
      ranges[i * channels / means.size()].add(means[i] + side / factors[i]);
  }
  return ranges;
}

ValueRange range_of_all(const std::vector<TrainedRange>& ranges) {
  ValueRange all;
  for (const ValueRange& range : ranges) all = {std::min(all.least, range.least), std::max(all.most, range.most)};
  return all;
}

// Whether the numbers of training may have been bytes that were divided by 255 before they were saved.
bool was_trained_on_fractions(const Sources& sources, const StoredModel& model) {
  constexpr double kSlack = 0.05;  // resampling overshoots a little
  const ValueRange all = range_of_all(ranges_of_training(sources, model));
  if (all.is_empty()) return false;
  if (!sources.ranges.empty()) return all.least >= -kSlack && all.most <= 1 + kSlack && all.most > kSlack;
  return all.least + all.most > 0 && all.least + all.most < 2 && all.width() <= kDeviations;
}

// `scale` is as to_samples() takes it.
Samples checked_inputs(Array array, const Sources& sources, const StoredModel& model, Layout layout,
                       std::optional<float> scale) {
  const bool are_as_trained = model.was_trained_on_bytes && !array.bytes.empty();
  const RangeCheck check{array.file, array.value_names, ranges_of_training(sources, model), sources.columns,
                         model.input_scale.value_or(1)};
  Samples samples = to_samples(std::move(array), model.input(), layout, scale);
  if (are_as_trained || sources.takes_values_as_is) return samples;
  if (const std::optional<std::string> fault = check.fault_in(samples))
    throw InputError{*fault + ". If that is meant, say --as-is"};
  return samples;
}

}  // namespace

Layout layout_that_fits(const Array& array, Shape shape, const StoredModel& model, std::string_view verb) {
  const bool fits_first = shape_of(array.extents, Layout::kChannelsFirst) == shape;
  const bool fits_last = shape_of(array.extents, Layout::kChannelsLast) == shape;
  if (fits_first != fits_last) return fits_first ? Layout::kChannelsFirst : Layout::kChannelsLast;
  const bool is_flat = array.extents.size() <= 1 || shape.pixels() == 1;
  if (fits_first || (is_flat && array.sample_size() == shape.size())) return model.layout;
  const bool has_spare_columns = !array.rows.empty() && array.sample_size() > shape.size();
  array.fail(fmt::format("the array is {}, but the model {} samples of {}{}", array.shape_text(), verb, shape.text(),
                         has_spare_columns ? "; name the other columns with --label or --ignore" : ""));
}

Samples inputs_from_array(Array array, const Sources& sources, const StoredModel& model) {
  const Layout layout = layout_that_fits(array, model.input(), model, "takes");
  if (!array.words.empty()) array.fail("the array holds text, which can only be labels");
  // Whole numbers from 0 to 255, as in a CSV file of pixels, are taken as the bytes that the model was trained on.
  const auto is_byte = [](float value) { return value >= 0 && value <= 255 && value == std::floor(value); };
  const std::vector<float>& values = array.floats;
  if (model.was_trained_on_bytes && !values.empty() && std::ranges::max(values) > 1 &&
      std::ranges::all_of(values, is_byte)) {
    array.bytes.assign(values.begin(), values.end());
    array.floats.clear();
  }
  // Bytes are pixels only to a model that knows values from 0 to 1. To any other they are numbers, as its own were.
  std::optional<float> scale = model.input_scale;
  if (!array.bytes.empty() && !scale && !model.was_trained_on_bytes) {
    const bool is_unknown = ranges_of_training(sources, model).empty();
    const bool are_flags = std::ranges::max(array.bytes) <= 1;
    if (is_unknown && !are_flags && !sources.takes_values_as_is)
      array.fail(
          "it holds bytes, but the model was trained on other numbers, and has no ranges.json to tell which; save it "
          "as floats in the units of training, or say --as-is to divide it by 255");
    if (are_flags || (!is_unknown && !was_trained_on_fractions(sources, model))) scale = 1;
  }
  return checked_inputs(std::move(array), sources, model, layout, scale);
}

Samples inputs_from_pictures(Array pixels, const Sources& sources, const StoredModel& model) {
  if (!model.was_trained_on_bytes && !model.input_scale && !was_trained_on_fractions(sources, model) &&
      !sources.takes_values_as_is) {
    const ValueRange all = range_of_all(ranges_of_training(sources, model));
    throw InputError{
        fmt::format("pictures give values from 0 to 1, but the model was trained on {}; prepare them as its samples "
                    "were, in a .npy file, or say --as-is",
                    all.is_empty() ? "floats, and has no ranges.json to tell which"
                                   : fmt::format("{:.3g} to {:.3g}", all.least, all.most))};
  }
  return checked_inputs(std::move(pixels), sources, model, Layout::kChannelsFirst, model.input_scale);
}

}  // namespace burro::predict
