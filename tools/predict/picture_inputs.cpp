// Pictures as a model's inputs, with their classes or masks.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "support/errors.h"
#include "support/log.h"
#include "tools/predict/ground_truth.h"
#include "tools/predict/input_units.h"
#include "tools/predict/mask_pairs.h"
#include "workunits/data/formats/picture.h"
#include "workunits/train/checks/cross_checks.h"

namespace burro::predict {
namespace {

namespace fs = std::filesystem;

// Returns a mask for each picture, which is empty if it has none.
std::vector<fs::path> add_pictures(const Sources& sources, const StoredModel& model, PictureSet& set) {
  std::vector<fs::path> masks;
  for (const fs::path path : sources.paths) {
    std::vector<MaskedPicture> pairs;
    if (std::error_code ignored; model.labels_positions && is_directory(path, ignored)) {
      pairs = masked_pictures_in(path, sources.labels);
    } else if (model.labels_positions && sources.paths.size() == 1 && is_picture(sources.labels)) {
      pairs = {{path, sources.labels}};
    }
    if (pairs.empty()) set.add(path);
    masks.resize(set.files.size());
    for (const MaskedPicture& pair : pairs) {
      if (pair.picture.empty()) continue;
      set.add(pair.picture);
      masks.push_back(pair.mask);
    }
  }
  if (std::ranges::any_of(masks, [](const fs::path& mask) { return !mask.empty(); })) return masks;
  if (sources.labels.empty() && sources.label_columns.empty()) return {};
  throw InputError{model.labels_positions
                       ? "--labels must name the folder of masks for a folder of pictures, or the mask of one picture"
                       : "pictures take their labels from their folders' names"};
}

// Returns the size at which the pictures are read. If the net cannot take it, its input becomes a little larger, and
// its output is cropped to match.
Shape fit_to_pictures(StoredModel& model, const PictureSet& set) {
  const Shape trained = model.input();
  const auto fixes_size = [](const nn::Layer& layer) { return layer.type->traits.fixes_size; };
  if ((model.classifies() && !model.labels_positions) || model.output().pixels() == 1 ||
      model.inputs.means.size() > trained.channels || std::ranges::any_of(model.net.layers(), fixes_size))
    return trained;
  Shape shape = model.masks.is_stretched ? trained : picture_shape(set.files.front());
  shape.channels = trained.channels;
  for (std::size_t i = 1; i < set.files.size() && !model.masks.is_stretched; ++i) {
    const Shape other = picture_shape(set.files[i]);
    if (other.height == shape.height && other.width == shape.width) continue;
    throw InputError{fmt::format("{} and {} differ in size; give the pictures of one size at a time",
                                 set.files.front().string(), set.files[i].string())};
  }
  if (shape == trained && !model.labels_positions) return trained;
  // Crops only chose the patches to learn from, and the other moves act only in training.
  model.net.bypass([](const nn::Layer& layer) { return layer.type->traits.moves_pixels; });
  const Extent own{shape.height, shape.width};
  const Extent size = size_that_works(model.net, shape, /*may_shrink=*/false).value_or(own);
  if (size != own) model.net.append(nn::parse_netdef(fmt::format("rp{}x{}", own.height, own.width)).layers().front());
  model.net.infer_types({shape.channels, size.height, size.width});
  return shape;
}

// Centres each picture, and repeats its edges outwards.
Array padded(Array pictures, Shape from, Shape to) {
  if (from == to) return pictures;
  const auto source = [](std::uint64_t place, std::uint64_t side, std::uint64_t larger) {
    return std::clamp(place, (larger - side) / 2, (larger - side) / 2 + side - 1) - (larger - side) / 2;
  };
  const std::vector<std::uint8_t> bytes = std::exchange(pictures.bytes, {});
  for (std::uint64_t plane = 0; plane < pictures.count * to.channels; ++plane) {
    for (std::uint64_t row = 0; row < to.height; ++row) {
      const std::uint64_t first = (plane * from.height + source(row, from.height, to.height)) * from.width;
      for (std::uint64_t column = 0; column < to.width; ++column)
        pictures.bytes.push_back(bytes[first + source(column, from.width, to.width)]);
    }
  }
  pictures.extents = {to.channels, to.height, to.width};
  return pictures;
}

// A model that was trained on arrays knows its classes by their numbers.
std::vector<float> labels_of_masks(const std::vector<fs::path>& masks, const StoredModel& model) {
  MaskClasses classes = model.masks;
  if (classes.values.empty()) {
    classes.values.resize(std::min<std::uint64_t>(model.classes(), MaskClasses::kNoClass));
    std::iota(classes.values.begin(), classes.values.end(), 0);
  }
  const Shape output = model.output();
  std::vector<float> labels;
  std::uint64_t read = 0;
  std::uint64_t unknown = 0;
  for (const fs::path& file : masks) {
    labels.resize(labels.size() + (file.empty() ? output.pixels() : 0), NAN);
    if (file.empty()) continue;
    const Mask mask = Mask::read(file).stretched_to({output.height, output.width});
    if (model.masks.values.empty() && classes.values.size() == 2)
      classes.values.back() = std::ranges::count(mask.values, 1U) == 0 ? MaskClasses::kNoClass : 1;
    for (const std::uint8_t label : classes.labels_of(mask)) {
      labels.push_back(label == MaskClasses::kNoClass ? NAN : static_cast<float>(label));
      unknown += label == MaskClasses::kNoClass ? 1 : 0;
    }
    read += output.pixels();
  }
  if (unknown == 0) return labels;
  const std::string fact = fmt::format("{:.3g}% of the masks' pixels have a value that is no class of the model",
                                       100 * static_cast<double>(unknown) / static_cast<double>(read));
  if (!model.ignored_label) throw InputError{fact + ", and training had no such pixels"};
  log::info("{}, and are not scored", fact);
  return labels;
}

}  // namespace

Inputs read_picture_inputs(const Sources& sources, StoredModel& model) {
  if (model.takes_tokens()) throw InputError{"the model takes tokens, and no pictures"};
  if (model.input().pixels() == 1 || (model.input().channels != 1 && model.input().channels != 3)) {
    throw InputError{
        fmt::format("the model takes samples of {}, which are no grey or coloured pictures", model.input().text())};
  }
  PictureSet set;
  Inputs inputs{.are_pictures = true, .masks = add_pictures(sources, model, set)};
  const Shape shape = fit_to_pictures(model, set);
  for (const fs::path& file : set.files) inputs.names.push_back(file.string());
  inputs.samples = inputs_from_pictures(padded(set.pixels(shape), shape, model.input()), sources, model);
  inputs.labels = inputs.masks.empty() ? labels_of_folders(set, model) : labels_of_masks(inputs.masks, model);
  return inputs;
}

}  // namespace burro::predict
