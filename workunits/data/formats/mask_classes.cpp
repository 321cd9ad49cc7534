#include "workunits/data/formats/mask_classes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"

namespace burro {
namespace {

constexpr std::uint32_t kLightest = 255;

struct ValueUse {
  std::uint64_t pixels = 0;
  bool is_solid = false;  // it fills a block of 2x2 somewhere, as the blends along a blurred edge seldom do
};
using ValueUses = std::map<std::uint32_t, ValueUse>;

ValueUses uses_in(const Mask& mask) {
  const std::vector<std::uint32_t>& values = mask.values;
  const std::size_t width = mask.size.width;
  ValueUses uses;
  ValueUse* use = nullptr;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool repeats = i % width != 0 && values[i] == values[i - 1];
    if (!repeats) use = &uses[values[i]];
    ++use->pixels;
    if (repeats && i > width && values[i] == values[i - width] && values[i] == values[i - width - 1])
      use->is_solid = true;
  }
  return uses;
}

// The masks have numbers, unless one has colours or two palettes disagree.
ValueUses uses_in(const std::vector<std::filesystem::path>& files) {
  constexpr std::size_t kMostValues = 1 << 16;
  ValueUses numbers;
  ValueUses colours;
  std::map<std::uint32_t, std::uint32_t> colour_at_place;
  bool has_numbers = true;
  for (std::size_t i = 0; i < files.size() && colours.size() < kMostValues; ++i) {
    const Mask mask = Mask::read(files[i]);
    for (const auto& [value, use] : uses_in(mask)) {
      const std::uint32_t colour = mask.colour_of(value);
      has_numbers = has_numbers && value < kTransparent &&
                    (mask.palette.empty() || colour_at_place.emplace(value, colour).first->second == colour);
      for (ValueUse* all : {&numbers[value], &colours[colour]})
        *all = {all->pixels + use.pixels, all->is_solid || use.is_solid};
    }
  }
  return has_numbers ? numbers : colours;
}

// Nearly all pixels are black or white, and some greys come close to white. Numbered classes stop well short of that.
bool is_blurred_black_and_white(const ValueUses& uses) {
  std::uint64_t pixels = 0;
  std::uint64_t between = 0;
  for (const auto& [value, use] : uses) {
    pixels += use.pixels;
    between += value > 8 && value < 247 ? use.pixels : 0;
  }
  return uses.size() > 8 && uses.rbegin()->first <= kLightest && std::next(uses.rbegin())->first >= 224 &&
         5 * between < pixels;
}

// Greys that were chosen to be told apart, such as 0, 128 and 255, are all classes.
bool ends_with_void(const std::vector<std::uint32_t>& values) {
  const auto are_close = [](std::uint32_t one, std::uint32_t next) { return next - one < 32; };
  return values.size() > 2 && values.back() == kLightest && values[values.size() - 2] < 200 &&
         std::ranges::adjacent_find(values, are_close) != values.end();
}

}  // namespace

MaskClasses MaskClasses::of(const std::vector<std::filesystem::path>& masks,
                            const std::optional<std::string>& unlabelled) {
  const ValueUses uses = uses_in(masks);
  if (is_blurred_black_and_white(uses)) {
    log::info("The masks are black and white with blurred edges, so each grey counts as the nearer of the two");
    return {{0, kLightest}};
  }
  const auto solid = std::ranges::count_if(uses, [](const auto& entry) { return entry.second.is_solid; });
  if (uses.size() > kNoClass || (uses.size() > 8 && 2 * solid < std::ssize(uses))) {
    throw InputError{fmt::format(
        "the masks, such as {}, have {} values or more, and {} of them fill an area. A mask needs one value for each "
        "of up to 255 classes; if they were resized, take the nearest pixel instead of a blend",
        masks.front().string(), uses.size(), solid)};
  }
  MaskClasses classes;
  for (const auto& [value, use] : uses) classes.values.push_back(value);
  if (!unlabelled && ends_with_void(classes.values)) {
    log::info("255 is taken to mark pixels without a label; if it is a class, say --void none");
    classes.values.pop_back();
  } else if (unlabelled && lower_case(*unlabelled) != "none" &&
             std::erase(classes.values, parse_mask_value(*unlabelled)) == 0) {
    std::vector<std::string> known;
    for (const std::uint32_t value : classes.values) known.push_back(mask_value_text(value));
    throw InputError{fmt::format("--void: no mask has {}; they have {}", excerpt(*unlabelled), listed(known, 24))};
  }
  if (classes.values.size() < 2)
    throw InputError{fmt::format("the masks, such as {}, show fewer than two classes", masks.front().string())};
  return classes;
}

std::vector<std::uint8_t> MaskClasses::labels_of(const Mask& mask) const {
  const bool are_colours = values.front() >= kTransparent;
  const std::uint32_t most = std::ranges::max(mask.values);
  const bool rounds = values == std::vector{0U, kLightest} && most >= 200 && most <= kLightest;
  const auto label_of = [&](std::uint32_t value) {
    if (rounds) return static_cast<std::uint8_t>(value > kLightest / 2);
    const auto found = std::ranges::find(values, are_colours ? mask.colour_of(value) : value);
    return found == values.end() ? kNoClass : static_cast<std::uint8_t>(found - values.begin());
  };
  std::vector<std::uint8_t> labels(mask.values.size());
  for (std::size_t i = 0; i < labels.size(); ++i)
    labels[i] = i > 0 && mask.values[i] == mask.values[i - 1] ? labels[i - 1] : label_of(mask.values[i]);
  return labels;
}

MaskClasses MaskClasses::parse(const Json& object) {
  const Json* list = object.is_object() ? find_field(object, "classes") : nullptr;
  if (list == nullptr || !list->is_array() || list->size() < 2 || list->size() > kNoClass)
    throw InputError{R"(expected an object with 2 to 255 "classes", as in {"classes": ["#000000", "#ff8000"]})"};
  require_known_keys(object, {"classes", "stretched"});
  MaskClasses classes{.is_stretched = flag_field(object, "stretched").value_or(false)};
  for (const Json& item : *list)
    classes.values.push_back(parse_mask_value(item.is_string() ? item.get<std::string>() : exact_json_text(item)));
  const std::set distinct(classes.values.begin(), classes.values.end());
  if (distinct.size() < list->size() || (*distinct.begin() < kTransparent && *distinct.rbegin() >= kTransparent))
    throw InputError{R"(the "classes" must differ, and be all numbers or all colours)"};
  return classes;
}

Json MaskClasses::canonical() const {
  Json object;
  for (const std::uint32_t value : values)
    object["classes"].push_back(value < kTransparent ? Json(value) : Json(mask_value_text(value)));
  if (is_stretched) object["stretched"] = true;
  return object;
}

}  // namespace burro
