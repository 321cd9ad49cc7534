// `burro import` of pictures and their masks.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "tools/predict/import.h"
#include "workunits/data/formats/mask_classes.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/picture.h"
#include "workunits/data/formats/picture_set.h"

namespace burro::predict {
namespace {

using Set = MaskedPicture::Set;
using Pairs = std::vector<MaskedPicture>;

// Throws an InputError unless the mask lies over the picture. It may have been saved at another scale.
void check_pair(const MaskedPicture& pair) {
  if (pair.mask.empty()) throw InputError{pair.picture.string() + " has no mask"};
  if (pair.picture.empty()) throw InputError{pair.mask.string() + " is a mask without a picture"};
  const Shape picture = picture_shape(pair.picture);
  const Shape mask = picture_shape(pair.mask);
  if (std::abs(1.0 * picture.width * mask.height / picture.height / mask.width - 1) > 0.02) {
    throw InputError{fmt::format("{} is {}x{}, but its mask is {}x{}", pair.picture.string(), picture.height,
                                 picture.width, mask.height, mask.width)};
  }
}

// Lists every faulty pair, and gives their count. Decoding takes most of the time, so it is tried only for skipping.
std::uint64_t drop_faulty_pairs(Pairs& pairs, bool may_skip) {
  const auto is_masked_test = [](const MaskedPicture& pair) { return pair.set == Set::kTest && !pair.mask.empty(); };
  if (std::ranges::none_of(pairs, is_masked_test) &&
      std::erase_if(pairs, [](const MaskedPicture& pair) { return pair.set == Set::kTest; }) > 0)
    log::info("The test pictures have no masks, so they are left out; `burro predict` takes them");
  const std::size_t faults = std::erase_if(pairs, [&](const MaskedPicture& pair) {
    try {
      check_pair(pair);
      if (may_skip) read_picture(pair.picture, {});
      if (may_skip) Mask::read(pair.mask);
      return false;
    } catch (const InputError& error) {
      log::warning("{}", error.what());
      return true;
    }
  });
  if (faults > 0 && !may_skip)
    throw InputError{fmt::format("{} of the pictures and masks cannot be used; --skip-broken leaves them out", faults)};
  return faults;
}

// A U-Net halves the picture until it is 8 to 15 pixels across, four times at most.
std::uint32_t levels_for(Extent size) {
  return static_cast<std::uint32_t>(std::clamp<int>(std::bit_width(std::min(size.height, size.width)) - 4, 0, 4));
}

Extent nearest_for_u_net(Extent size) {
  const std::uint32_t block = 1U << levels_for(size);
  return {(size.height + block / 2) / block * block, (size.width + block / 2) / block * block};
}

// Pictures of one size keep it if it is small. Others get the median proportions, and the area of 128x128 at most.
Shape shape_for(const Pairs& pairs, const ImportRules& rules, MaskClasses& classes) {
  constexpr std::uint64_t kMostKept = 256 * 256;
  constexpr double kUsualPixels = 128 * 128;
  std::vector<Shape> shapes;
  for (const MaskedPicture& pair : pairs) shapes.push_back(picture_shape(pair.picture));
  std::ranges::sort(shapes, {}, [](Shape shape) { return 1.0 * shape.width / shape.height; });
  const Shape usual = shapes[shapes.size() / 2];
  const bool are_alike = std::ranges::all_of(
      shapes, [&](Shape shape) { return shape.height == usual.height && shape.width == usual.width; });
  const double scale = are_alike && usual.pixels() <= kMostKept
                           ? 1
                           : std::min(1.0, std::sqrt(kUsualPixels / static_cast<double>(usual.pixels())));
  const auto scaled = [&](std::uint32_t side) { return static_cast<std::uint32_t>(std::ceil(side * scale)); };
  const Extent wanted = rules.size.value_or(Extent{scaled(usual.height), scaled(usual.width)});
  const Extent size = nearest_for_u_net(wanted);
  if (size != wanted && (rules.size || (are_alike && scale == 1))) {
    log::info("A U-Net cannot halve {}x{} often enough, so the pictures become {}x{}", wanted.height, wanted.width,
              size.height, size.width);
  }
  classes.is_stretched = !are_alike || wanted != Extent{usual.height, usual.width};
  return {rules.is_grey ? 1 : std::ranges::max(shapes, {}, &Shape::channels).channels, size.height, size.width};
}

std::string u_net(std::uint32_t filters, std::uint32_t levels) {
  std::string block = fmt::format("2*({}c3z{{nobias}}-bn-relu)", filters);
  if (levels == 0) return block;
  return fmt::format("{0}-cat(|mp2-{1}-up2)-{0}", block, u_net(std::min(2 * filters, 64U), levels - 1));
}

std::string starter_unit(const Imported& imported, const MaskClasses& classes, const std::string& held_out) {
  constexpr std::uint64_t kBatch = 8;
  constexpr std::uint64_t kSteps = 1000;
  const std::uint32_t levels = levels_for({imported.shape.height, imported.shape.width});
  return fmt::format(
      R"({{
  "kind": "train",
  "data": {{"x": "x.npy", "y": "y.npy", "layout": "chw"{}}},
  "masks": {},
  "net": "rt{}-{}-{}c1",
  "arithmetic": 3,
  "loss": {{"ignore": {}}},
  "optimizer": {{"name": "adam", "rate": 0.003}},
  "schedule": "cosine",
  "class_scores": true,
  "batch": {},
  "epochs": {}
}}
)",
      held_out, classes.canonical().dump(), 1U << levels / 2, u_net(16, levels), classes.values.size(),
      MaskClasses::kNoClass, kBatch, std::clamp<std::uint64_t>(kSteps * kBatch / imported.training_pictures, 5, 200));
}

}  // namespace

Imported import_masked_pictures(Pairs pairs, const std::filesystem::path& out, const ImportRules& rules) {
  Imported imported{.unit = out / "unit.json", .skipped_pictures = drop_faulty_pairs(pairs, rules.skips_broken)};
  const auto count_of = [&](Set set) { return std::ranges::count(pairs, set, &MaskedPicture::set); };
  // A lone set is for training, whatever its folder is called.
  for (MaskedPicture& pair : count_of(Set::kTraining) == 0 ? std::span{pairs} : std::span<MaskedPicture>{})
    pair.set = Set::kTraining;
  if (count_of(Set::kTraining) < 2) throw InputError{"training needs two pictures with masks or more"};
  std::vector<std::filesystem::path> masks;
  for (const MaskedPicture& pair : pairs) masks.push_back(pair.mask);
  MaskClasses classes = MaskClasses::of(masks, rules.unlabelled);
  for (const std::uint32_t value : classes.values) imported.classes.push_back(mask_value_text(value));
  imported.shape = shape_for(pairs, rules, classes);
  imported.training_pictures = count_of(Set::kTraining);
  imported.test_pictures = count_of(Set::kTest);
  imported.validation_pictures = count_of(Set::kValidation);

  std::map<std::string, std::string> files;
  std::string held_out = count_of(Set::kValidation) == 0 ? R"(, "holdout": 0.2)" : "";
  const Extent size{imported.shape.height, imported.shape.width};
  for (const auto& [set, prefix] :
       {std::pair{Set::kTraining, ""}, {Set::kValidation, "holdout_"}, {Set::kTest, "test_"}}) {
    PictureSet pictures;
    Array labels{.extents = {size.height, size.width}};
    for (const MaskedPicture& pair : pairs) {
      if (pair.set == set) pictures.files.push_back(pair.picture);
    }
    if (pictures.files.empty()) continue;
    files[fmt::format("{}x.npy", prefix)] = npy_bytes(pictures.pixels(imported.shape));
    for (const MaskedPicture& pair : pairs) {
      if (pair.set != set) continue;
      const std::vector<std::uint8_t> of_one = classes.labels_of(Mask::read(pair.mask).stretched_to(size));
      labels.bytes.insert(labels.bytes.end(), of_one.begin(), of_one.end());
      ++labels.count;
    }
    files[fmt::format("{}y.npy", prefix)] = npy_bytes(labels);
    if (set != Set::kTraining) held_out += fmt::format(R"(, "{0}x": "{0}x.npy", "{0}y": "{0}y.npy")", prefix);
  }
  create_folder(out);
  for (const auto& [name, bytes] : files) write_file(out / name, bytes);
  write_file(imported.unit, starter_unit(imported, classes, held_out));
  return imported;
}

}  // namespace burro::predict
