#include "tools/predict/questions.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/log.h"
#include "tools/predict/spooled_input.h"
#include "workunits/data/csv_table.h"
#include "workunits/data/data_files.h"
#include "workunits/data/labels.h"
#include "workunits/data/picture.h"
#include "workunits/data/picture_set.h"
#include "workunits/data/range_check.h"
#include "workunits/data/samples.h"
#include "workunits/data/whole_numbers.h"
#include "workunits/side_file.h"
#include "workunits/train/cross_checks.h"
#include "workunits/train/input_ranges.h"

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

// Without the ranges of training, the model's means and deviations stand in for them.
std::vector<ValueRange> trained_ranges(const Sources& sources, const StoredModel& model) {
  constexpr double kDeviations = 4;
  if (sources.ranges.size() == model.input().channels) return sources.ranges;
  if (model.was_trained_on_bytes) return {model.input().channels, {0, 1}};
  std::vector<ValueRange> ranges;
  for (const float mean : model.inputs.means) {
    const double reach = kDeviations / model.inputs.factors[ranges.size()];
    ranges.push_back({mean - reach, mean + reach});
  }
  return ranges;
}

Samples prepared(Array array, const Sources& sources, const StoredModel& model, Layout layout) {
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
  if (!array.bytes.empty() && !model.was_trained_on_bytes && !model.input_scale && model.input().pixels() == 1)
    log::warning("{} holds bytes, which are divided by 255, but the model was trained on other numbers", array.file);
  const std::string file = array.file;
  const std::vector<std::string> names = array.value_names;
  Samples samples = to_samples(std::move(array), model.input(), layout, model.input_scale);
  warn_of_unlike_ranges(samples, file, names, trained_ranges(sources, model), model.input_scale.value_or(1));
  return samples;
}

std::vector<float> checked_labels(const Array& labels, const StoredModel& model) {
  std::vector<float> numbers = class_numbers(labels, model.class_names);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] >= static_cast<float>(model.classes()))
      labels.fail_at(i, fmt::format("the label is {}, but the model has {} classes", numbers[i], model.classes()));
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

std::vector<std::string> ids_in(const std::filesystem::path& path, const DataOptions& options,
                                const std::string& id_column) {
  InputFile file{path, options.x};
  const CsvTable table{file, options.csv};
  const std::optional<std::size_t> column =
      table.find(DataOptions::parse({{"x", options.x}, {"ignore", id_column}}).csv.ignore[0]);
  if (!column) table.text.fail("--id: there is no column " + excerpt(id_column));
  std::vector<std::string> ids;
  table.text.for_each_row([&](const CsvRow& row) {
    if (row.number >= table.first_row) ids.emplace_back(row.cell(*column));
  });
  return ids;
}

void take_targets(const Array& targets, const StoredModel& model, Questions& questions) {
  if (model.classifies()) {
    questions.labels =
        model.labels_positions ? checked_position_labels(targets, model) : checked_labels(targets, model);
    return;
  }
  if (model.output().pixels() > 1 || targets.sample_size() != model.output().size()) {
    targets.fail(fmt::format(
        "the targets are {}, and the model gives {}; {}", targets.shape_text(), model.output().text(),
        model.output().pixels() > 1 ? "only lists of numbers are scored" : "give a target for each output"));
  }
  for (std::uint64_t i = 0; i < targets.count * targets.sample_size(); ++i)
    questions.targets.push_back(targets.value(i));
  for (std::uint64_t i = 0; i < targets.sample_size(); ++i) {
    const bool has_heading = !targets.headings.empty() && !targets.headings[i].empty();
    questions.target_names.push_back(has_heading ? targets.headings[i] : fmt::format("output_{}", i + 1));
  }
}

DataOptions options_for(const Sources& sources, const std::string& name) {
  Json data{{"x", name}, {"ignore", sources.ignored_columns}};
  const auto is_id = [&](const InputColumn& input) {
    return comparable_heading(input.source.heading) == comparable_heading(sources.id_column);
  };
  const bool id_is_input =
      sources.columns && std::any_of(sources.columns->inputs.begin(), sources.columns->inputs.end(), is_id);
  if (!sources.id_column.empty() && !id_is_input) data["ignore"].push_back(sources.id_column);
  if (!sources.labels.empty()) data["y"] = sources.labels;
  if (!sources.label_columns.empty()) data["label"] = sources.label_columns;
  if (sources.header) data["header"] = *sources.header;
  if (!sources.separator.empty()) data["separator"] = sources.separator;
  DataOptions options = DataOptions::parse(data);
  options.csv.columns = sources.columns;
  return options;
}

// A caller may lay the answers beside the file's rows, or the array's columns under the headings of training.
void warn_of_unsure_places(const Array& inputs, const Sources& sources) {
  if (inputs.rows.empty() && sources.columns && sources.columns->inputs.size() > 1)
    log::warning("{}: the inputs go by position, since an array has no headings", inputs.file);
  const auto gap =
      std::adjacent_find(inputs.rows.begin(), inputs.rows.end(), [](auto above, auto row) { return row != above + 1; });
  if (gap == inputs.rows.end() || !sources.id_column.empty()) return;
  log::warning("{}: empty rows, from row {} on, get no answer; --id tells which answer is whose", inputs.file,
               *gap + 1);
}

Questions from_data_file(const Sources& sources, const StoredModel& model) {
  const SpooledInput input{sources.paths.front()};
  const DataOptions options = options_for(sources, input.name());
  const Locate locate = [&](const std::string& name) {
    return name == input.name() ? input.path() : std::filesystem::path{name};
  };
  ArrayPair arrays = read_samples_to_predict(
      options, {.are_labels = model.classifies(), .takes_tokens = model.takes_tokens()}, locate, model.class_names);
  warn_of_unsure_places(arrays.x, sources);
  const Layout layout = model.takes_tokens() ? model.layout : layout_of(arrays.x, model);
  Questions questions{.samples = model.takes_tokens() ? checked_tokens(std::move(arrays.x), model)
                                                      : prepared(std::move(arrays.x), sources, model, layout)};
  if (arrays.y) take_targets(*arrays.y, model, questions);
  const std::vector<float>& known = model.classifies() ? questions.labels : questions.targets;
  if (const auto gaps = std::count_if(known.begin(), known.end(), [](float value) { return std::isnan(value); });
      gaps > 0)
    log::info("{} of the {} true answers are missing, and are not scored", gaps, known.size());
  if (!sources.id_column.empty()) questions.names = ids_in(input.path(), options, sources.id_column);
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
  return {.samples = prepared(set.pixels(model.input()), sources, model, Layout::kChannelsFirst),
          .names = std::move(names),
          .are_pictures = true,
          .labels = labels_of(set, model)};
}

}  // namespace

void Sources::read_side_files(const std::filesystem::path& folder, const StoredModel& model) {
  if (is_side_file(folder / kRangesName)) ranges = read_ranges(folder / kRangesName);
  if (!is_side_file(folder / kColumnsName)) return;
  columns = TableColumns::read(folder / kColumnsName);
  if (columns->input_count() == model.input().size()) return;
  throw InputError{fmt::format("{} makes {} inputs, and the model beside it takes {}, so it is of another run",
                               (folder / kColumnsName).string(), columns->input_count(), model.input().size())};
}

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
