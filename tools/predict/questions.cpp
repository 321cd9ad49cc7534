#include "tools/predict/questions.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/log.h"
#include "workunits/data/csv_columns.h"
#include "workunits/data/data_files.h"
#include "workunits/data/labels.h"
#include "workunits/data/picture.h"
#include "workunits/data/picture_set.h"
#include "workunits/data/samples.h"
#include "workunits/data/whole_numbers.h"
#include "workunits/train/cross_checks.h"

namespace burro::predict {
namespace {

Layout layout_of(const Array& array, const StoredModel& model) {
  const Shape input = model.input();
  const bool fits_first = shape_of(array.extents, Layout::kChannelsFirst) == input;
  const bool fits_last = shape_of(array.extents, Layout::kChannelsLast) == input;
  if (fits_first != fits_last) return fits_first ? Layout::kChannelsFirst : Layout::kChannelsLast;
  const bool is_flat = array.extents.size() <= 1 || input.pixels() == 1;
  if (fits_first || (is_flat && array.sample_size() == input.size())) return model.layout;
  const bool has_spare_columns = !array.rows.empty() && array.sample_size() > input.size();
  array.fail(fmt::format("the array is {}, but the model takes samples of {}{}", array.shape_text(), input.text(),
                         has_spare_columns ? "; name the other columns with --label or --ignore" : ""));
}

Samples prepared(Array array, const StoredModel& model, Layout layout) {
  if (!array.words.empty()) array.fail("the array holds text, which can only be labels");
  // Whole numbers from 0 to 255, as in a CSV file of pixels, are taken as the bytes that the model was trained on.
  const auto is_byte = [](float value) { return value >= 0 && value <= 255 && value == std::floor(value); };
  const std::vector<float>& values = array.floats;
  if (model.was_trained_on_bytes && !values.empty() && *std::max_element(values.begin(), values.end()) > 1) {
    if (std::all_of(values.begin(), values.end(), is_byte)) {
      array.bytes.assign(values.begin(), values.end());
      array.floats.clear();
    } else {
      log::warning("{} has values above 1, and the model knows only values from 0 to 1", array.file);
    }
  }
  return to_samples(std::move(array), model.input(), layout, model.input_scale);
}

std::vector<float> checked_labels(const Array& labels, const StoredModel& model) {
  std::vector<float> numbers = class_numbers(labels, model.class_names);
  const auto highest = std::max_element(numbers.begin(), numbers.end());
  if (static_cast<std::uint64_t>(*highest) >= model.output().size()) {
    labels.fail_at(highest - numbers.begin(),
                   fmt::format("the label is {}, but the model has {} classes", *highest, model.output().size()));
  }
  return numbers;
}

Samples checked_tokens(Array array, const StoredModel& model) {
  const Shape input = model.input();
  if (array.sample_size() != input.size())
    array.fail(
        fmt::format("the array is {}, but the model takes samples of {} tokens", array.shape_text(), input.size()));
  WholeNumbers tokens = whole_numbers_in(std::move(array), {input.height, input.width}, "token", kMaxTokens);
  check_tokens(model.net, tokens.highest);
  return std::move(tokens.samples);
}

std::vector<float> checked_position_labels(Array labels, const StoredModel& model) {
  const Shape output = model.output();
  const std::string refusal = fmt::format("{}: the labels are {}, but the model labels {}x{} positions", labels.file,
                                          labels.shape_text(), output.height, output.width);
  const Extents extents = labels.extents;
  const Samples numbers = whole_numbers_in(std::move(labels), extents, "label", output.channels).samples;
  if (!labels_fit(numbers.shape, output)) throw InputError{refusal};
  return numbers.bytes.empty() ? numbers.floats : std::vector<float>(numbers.bytes.begin(), numbers.bytes.end());
}

std::vector<std::string> ids_in(const Sources& sources, const CsvOptions& options) {
  InputFile file{sources.paths.front(), sources.paths.front()};
  const CsvTable table{file, options};
  const std::size_t column = find_column(table, options.ignore.back(), /*by_number_too=*/true).value();
  std::vector<std::string> ids;
  table.text.for_each_row([&](const CsvRow& row) {
    if (row.number >= table.first_row) ids.emplace_back(row.cell(column));
  });
  return ids;
}

Questions from_data_file(const Sources& sources, const StoredModel& model) {
  Json data{{"x", sources.paths.front()}, {"ignore", sources.ignored_columns}};
  if (!sources.id_column.empty()) data["ignore"].push_back(sources.id_column);
  if (!sources.labels.empty()) data["y"] = sources.labels;
  if (!sources.label_columns.empty()) data["label"] = sources.label_columns;
  if (sources.header) data["header"] = *sources.header;
  DataOptions options = DataOptions::parse(data);
  options.csv.may_lack_labels = true;
  ArrayPair arrays = read_data_files(options, model.classifies(), [](const std::string& name) { return name; }).train;
  const Layout layout = model.takes_tokens() ? model.layout : layout_of(arrays.x, model);
  Questions questions{.samples = model.takes_tokens() ? checked_tokens(std::move(arrays.x), model)
                                                      : prepared(std::move(arrays.x), model, layout)};
  if (arrays.y && model.classifies()) {
    questions.labels =
        model.labels_positions ? checked_position_labels(*arrays.y, model) : checked_labels(*arrays.y, model);
  }
  if (arrays.y && !model.classifies()) {
    if (model.output().pixels() > 1 || arrays.y->sample_size() != model.output().size()) {
      arrays.y->fail(fmt::format("the targets are {}, and the model gives {}; only lists of numbers are scored",
                                 arrays.y->shape_text(), model.output().text()));
    }
    for (std::uint64_t i = 0; i < arrays.y->count * arrays.y->sample_size(); ++i)
      questions.targets.push_back(arrays.y->value(i));
  }
  if (!sources.id_column.empty()) questions.names = ids_in(sources, options.csv);
  return questions;
}

void fit_to_pictures(StoredModel& model, const PictureSet& set) {
  const auto fixes_size = [](const nn::Layer& layer) { return layer.type->traits.fixes_size; };
  if ((model.classifies() && !model.labels_positions) || model.output().pixels() == 1 ||
      std::any_of(model.net.layers().begin(), model.net.layers().end(), fixes_size))
    return;
  const Shape first = picture_shape(set.files.front());
  for (const std::filesystem::path& file : set.files) {
    const Shape shape = picture_shape(file);
    if (shape.height == first.height && shape.width == first.width) continue;
    throw InputError{fmt::format("{} and {} differ in size; give the pictures of one size at a time",
                                 set.files.front().string(), file.string())};
  }
  if (first.height == model.input().height && first.width == model.input().width) return;
  // Crops only chose the patches to learn from, and the other moves act only in training.
  model.net.bypass([](const nn::Layer& layer) { return layer.type->traits.moves_pixels; });
  model.net.infer_types({model.net.input().channels, first.height, first.width});
}

// Folders give labels only if each is one of the model's classes.
std::vector<float> labels_of(const PictureSet& set, const StoredModel& model) try {
  const bool has_words = !model.class_names.empty();
  if (!model.classifies() || model.labels_positions || std::count(set.folders.begin(), set.folders.end(), "") > 0)
    return {};
  return checked_labels(set.labels(has_words || !set.has_numbered_classes()), model);
} catch (const InputError&) {
  log::info("Not every folder is named after a class of the model, so there is no accuracy");
  return {};
}

Questions from_pictures(const Sources& sources, StoredModel& model) {
  if (!sources.labels.empty() || !sources.label_columns.empty())
    throw InputError{"pictures take their labels from their folders' names"};
  if (model.takes_tokens()) throw InputError{"the model takes tokens, and no pictures"};
  if (model.input().pixels() == 1 || (model.input().channels != 1 && model.input().channels != 3)) {
    throw InputError{
        fmt::format("the model takes samples of {}, which are no grey or coloured pictures", model.input().text())};
  }
  PictureSet set;
  for (const std::string& path : sources.paths) set.add(path);
  fit_to_pictures(model, set);
  std::vector<std::string> names;
  for (const std::filesystem::path& file : set.files) names.push_back(file.string());
  return {.samples = prepared(set.pixels(model.input()), model, Layout::kChannelsFirst),
          .names = std::move(names),
          .are_pictures = true,
          .labels = labels_of(set, model)};
}

}  // namespace

Questions read_questions(const Sources& sources, StoredModel& model) try {
  for (const std::string& path : sources.paths) {
    if (std::error_code ignored; is_picture(path) || std::filesystem::is_directory(path, ignored)) continue;
    if (sources.paths.size() > 1) throw InputError{path + " is no picture or folder, and a data file must come alone"};
    return from_data_file(sources, model);
  }
  return from_pictures(sources, model);
} catch (const InputError& error) {
  if (!model.was_trained_on_text) throw;
  throw InputError{fmt::format("{}. It is a language model, so `burro generate` may be what you want", error.what())};
}

}  // namespace burro::predict
