#include "tools/predict/inputs.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/log.h"
#include "tools/predict/ground_truth.h"
#include "tools/predict/input_units.h"
#include "tools/predict/text_inputs.h"
#include "workunits/data/csv/csv_table.h"
#include "workunits/data/data_files.h"
#include "workunits/data/formats/picture.h"
#include "workunits/data/samples/whole_numbers.h"
#include "workunits/side_file.h"
#include "workunits/train/checks/cross_checks.h"
#include "workunits/train/input_ranges.h"

namespace burro::predict {
namespace {

Samples checked_tokens(Array array, const StoredModel& model) {
  const Shape input = model.input();
  if (array.sample_size() != input.size())
    array.fail(
        fmt::format("the array is {}, but the model takes samples of {} tokens", array.shape_text(), input.size()));
  WholeNumbers tokens = whole_numbers_in(std::move(array), {input.height, input.width}, "token", kMaxTokens);
  check_tokens(model.net, tokens.highest);
  return std::move(tokens.samples);
}

std::vector<std::string> ids_in(const std::filesystem::path& path, const DataOptions& options,
                                const std::string& id_column) {
  InputFile file{path, options.x.text()};
  const CsvTable table{file, options.csv};
  const std::optional<std::size_t> column =
      table.find(DataOptions::parse({{"x", options.x.text()}, {"ignore", id_column}}).csv.ignore[0]);
  if (!column) table.text.fail("--id: there is no column " + excerpt(id_column));
  std::vector<std::string> ids;
  for (auto& [row, id] : table.cells_by_row(*column)) ids.push_back(std::move(id));
  return ids;
}

DataOptions options_for(const Sources& sources, const std::string& name) {
  Json data = sources.dialect.keys();
  data.update({{"x", name}, {"ignore", sources.ignored_columns}, {"by_position", sources.goes_by_position}});
  const auto is_id = [&](const InputColumn& input) {
    return comparable_heading(input.source.heading) == comparable_heading(sources.id_column);
  };
  const bool id_is_input = sources.columns && std::ranges::any_of(sources.columns->inputs, is_id);
  if (!sources.id_column.empty() && !id_is_input) data["ignore"].push_back(sources.id_column);
  if (!sources.labels.empty()) data["y"] = sources.labels;
  if (!sources.label_columns.empty()) data["label"] = sources.label_columns;
  DataOptions options = DataOptions::parse(data);
  if (sources.columns) options.follow(*sources.columns);
  return options;
}

// A caller may lay the answers beside the file's rows, or the array's columns under the headings of training.
void warn_of_unsure_places(const Array& inputs, const Sources& sources) {
  if (inputs.rows.empty() && !sources.goes_by_position && sources.columns && sources.columns->inputs.size() > 1)
    log::warning("{}: the inputs go by position, since an array has no headings", inputs.file);
  const auto gap = std::ranges::adjacent_find(inputs.rows, [](auto above, auto row) { return row != above + 1; });
  if (gap == inputs.rows.end() || !sources.id_column.empty()) return;
  log::warning("{}: empty rows, from row {} on, get no answer; --id tells which answer is whose", inputs.file,
               *gap + 1);
}

Inputs from_data_file(const Sources& sources, const StoredModel& model) {
  const SpooledInput input{sources.paths.front()};
  const DataOptions options = options_for(sources, input.name());
  if (std::optional<Array> tokens = tokens_if_text(input, options.csv, sources, model))
    return inputs_of_text(std::move(*tokens), model);
  const Locate locate = [&](const std::string& name) {
    return name == input.name() ? input.path() : std::filesystem::path{name};
  };
  ArrayPair arrays = read_samples_to_predict(
      options, {.are_labels = model.classifies(), .takes_tokens = model.takes_tokens()}, locate, model.class_names);
  if (is_one_text(arrays.x, sources, model)) return inputs_of_text(std::move(arrays.x), model);
  warn_of_unsure_places(arrays.x, sources);
  Inputs inputs{.samples = model.takes_tokens() ? checked_tokens(std::move(arrays.x), model)
                                                : inputs_from_array(std::move(arrays.x), sources, model)};
  if (arrays.y) take_ground_truth(std::move(*arrays.y), model, inputs);
  const std::vector<float>& known = model.classifies() ? inputs.labels : inputs.targets;
  if (const auto gaps = std::ranges::count_if(known, [](float value) { return std::isnan(value); }); gaps > 0)
    log::info("{} of the {} true answers are missing, and are not scored", gaps, known.size());
  if (!sources.id_column.empty()) inputs.names = ids_in(input.path(), options, sources.id_column);
  return inputs;
}

}  // namespace

void TrainedInputs::read(const std::filesystem::path& folder, StoredModel& model) {
  if (is_side_file(folder / kRangesName)) ranges = read_ranges(folder / kRangesName);
  if (!is_side_file(folder / kColumnsName)) return;
  columns = TableColumns::read(folder / kColumnsName);
  model.label_spellings = columns->label_spellings;
  for (const ColumnSource& target : columns->targets) model.target_headings.push_back(target.heading);
  if (columns->input_count() == model.input().size()) return;
  throw InputError{fmt::format("{} makes {} inputs, and the model beside it takes {}, so it is of another run",
                               (folder / kColumnsName).string(), columns->input_count(), model.input().size())};
}

Inputs read_inputs(const Sources& sources, StoredModel& model) {
  for (const std::string& path : sources.paths) {
    if (std::error_code ignored; is_picture(path) || std::filesystem::is_directory(path, ignored)) continue;
    if (sources.paths.size() > 1) throw InputError{path + " is no picture or folder, and a data file must come alone"};
    return from_data_file(sources, model);
  }
  return read_picture_inputs(sources, model);
}

}  // namespace burro::predict
