#include "workunits/data/samples/shaping.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace burro {
namespace {

constexpr std::uint64_t kMostColours = 4;

bool looks_channels_last(const Extents& extents) {
  if (extents.size() != 3 || extents[1] == 1) return false;
  const bool is_square = extents[0] == extents[1] && extents[0] != extents[2];
  const bool is_tall = extents[0] > kMostColours;
  return extents[2] <= kMostColours ? is_tall || (is_square && extents[0] > extents[2]) : is_tall && is_square;
}

bool looks_channels_first(const Extents& extents) {
  return extents.size() == 3 && extents[0] <= kMostColours && std::min(extents[1], extents[2]) > kMostColours &&
         (extents[0] == 3 || extents[1] == extents[2]);
}

void require_clear_layout(const Array& array, const Extents& reshaped, std::optional<Layout> layout) {
  if (layout == Layout::kChannelsLast && looks_channels_first(reshaped)) {
    array.fail(fmt::format(R"(with "layout": "hwc", "shape" is height, width, channels: write [{}, {}, {}])",
                           reshaped[1], reshaped[2], reshaped[0]));
  }
  if (layout) return;
  // With one channel both orders are the same, so a new shape settles the matter.
  const bool is_in_doubt = looks_channels_last(array.extents) && (reshaped.empty() || array.extents[2] > 1);
  if (!is_in_doubt && !looks_channels_last(reshaped)) return;
  const Extents& extents = is_in_doubt ? array.extents : reshaped;
  array.fail(fmt::format(R"(samples of {} look channels-last; say "layout": "hwc" if they have {} channel{}, )"
                         R"(or "layout": "chw" if they have {})",
                         fmt::join(extents, "x"), extents[2], extents[2] == 1 ? "" : "s", extents[0]));
}

template <typename Value>
void move_channels_first(std::vector<Value>& values, const Shape& shape) {
  if (shape.channels == 1 || shape.pixels() == 1) return;
  std::vector<Value> sample;
  for (Value* first = values.data(); first != values.data() + values.size(); first += shape.size()) {
    sample.assign(first, first + shape.size());
    for (std::uint64_t pixel = 0; pixel < shape.pixels(); ++pixel) {
      for (std::uint64_t channel = 0; channel < shape.channels; ++channel) {
        first[channel * shape.pixels() + pixel] = sample[pixel * shape.channels + channel];
      }
    }
  }
}

}  // namespace

Shape shape_of(const Extents& extents, Layout layout) {
  const auto at = [&](std::size_t i) { return static_cast<std::uint32_t>(extents[i]); };
  if (extents.empty()) return {};
  if (extents.size() == 1) return {at(0), 1, 1};
  if (extents.size() == 2) return {1, at(0), at(1)};
  return layout == Layout::kChannelsLast ? Shape{at(2), at(0), at(1)} : Shape{at(0), at(1), at(2)};
}

Shape sample_shape(const Array& array, const Extents& reshaped, std::optional<Layout> layout) {
  if (!array.words.empty()) array.fail("the array holds text, which can only be labels");
  if (!reshaped.empty() && element_count(reshaped) != array.sample_size()) {
    const bool has_spare_columns = !array.rows.empty() && element_count(reshaped) < array.sample_size();
    array.fail(fmt::format("a sample has {} values, which do not fit the \"shape\" {}{}", array.sample_size(),
                           fmt::join(reshaped, "x"),
                           has_spare_columns ? R"(; name the other columns in "label" or "ignore")" : ""));
  }
  require_clear_layout(array, reshaped, layout);
  const Shape shape = shape_of(reshaped.empty() ? array.extents : reshaped, layout.value_or(Layout::kChannelsFirst));
  if (std::max(shape.height, shape.width) > kMaxSide) {
    array.fail(fmt::format("the images are {}, but the limit for a side is {}", shape.text(), kMaxSide));
  }
  return shape;
}

bool looks_like_unscaled_pixels(const Array& array) {
  constexpr std::uint64_t kLeastPixels = 16;
  const std::span<const float> values = array.all_floats();
  const auto is_byte = [](float value) {
    return !std::signbit(value) && value <= 255 && value == static_cast<float>(static_cast<int>(value));
  };
  return array.sample_size() >= kLeastPixels && std::all_of(values.begin(), values.end(), is_byte) &&
         std::any_of(values.begin(), values.end(), [](float value) { return value >= 128; });
}

Samples to_samples(Array array, Shape shape, Layout layout, std::optional<float> scale) {
  if (shape.pixels() > 1) array.unpack();
  if (looks_like_unscaled_pixels(array)) {
    array.bytes.assign(array.all_floats().begin(), array.all_floats().end());
    array.floats = std::vector<float>{};
    array.mapped = {};
    scale = scale.value_or(1);
  }
  if (scale) {
    const std::span<const float> values = array.all_floats();
    const auto over = std::ranges::find_if(values, [&](float value) { return !std::isfinite(value * *scale); });
    if (over != values.end())
      array.fail_at((over - values.begin()) / (values.size() / array.count),
                    "a value is too large for fp32 once scaled");
    for (float& value : array.floats) value *= *scale;
  }
  Samples samples{shape,
                  array.count,
                  std::move(array.floats),
                  std::move(array.bytes),
                  {},
                  std::move(array.one_hots),
                  std::move(array.mapped),
                  scale.value_or(1),
                  layout};
  samples.one_hots.hot = scale.value_or(1);
  for (std::size_t byte = 0; byte < samples.levels.size(); ++byte) {
    samples.levels.at(byte) = scale ? static_cast<float>(byte) * *scale : static_cast<float>(byte) / 255.0F;
  }
  if (layout == Layout::kChannelsLast) {
    move_channels_first(samples.floats, shape);
    move_channels_first(samples.bytes, shape);
  }
  return samples;
}

}  // namespace burro
