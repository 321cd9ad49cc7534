#include "workunits/train/start.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"
#include "workunits/data/csv_table.h"
#include "workunits/fields.h"
#include "workunits/side_file.h"
#include "workunits/train/stored_model.h"

namespace burro {
namespace {

constexpr std::string_view kTakeItsColumns = R"(name that run's folder in "columns" of "data")";

std::vector<std::string_view> initialization_names() { return {"pytorch", "xavier", "he"}; }

void read_start_files(Start& start, const Locate& locate) try {
  std::filesystem::path path = locate(start.name);
  if (std::error_code ignored; is_directory(path, ignored)) {
    path /= kModelName;
    if (!file_exists(path)) throw InputError{fmt::format("{} is missing; is that run finished?", path.string())};
  }
  start.file = read_safetensors(path);
  if (start.file.metadata.contains("state_of"))
    throw InputError{fmt::format(R"({} is the state at the end of a leg; go on from it with "leg")", path.string())};
  start.columns = columns_beside(path);
} catch (const InputError& error) {
  if (start.name.find_first_of("./") != std::string::npos) throw;
  throw InputError{
      fmt::format("{}; if no file is meant, {}", error.what(), suggestion(start.name, initialization_names()))};
}

TensorMatching parse_matching(const Json& init, const nn::Graph& net) {
  TensorMatching matching{.fresh = layers_named(find_field(init, "fresh"), net)};
  const Json* match = find_field(init, "match");
  matching.goes_by_order =
      (match != nullptr && match->is_object()) || choice_field(init, "match", {"name", "order"}) == 1;
  if (match == nullptr || !match->is_object()) return matching;
  for (const auto& item : match->items()) {
    const Json layer = item.key();
    matching.modules[*layers_named(&layer, net).begin()] = text_field(*match, item.key()).value_or("");
  }
  return matching;
}

bool has_tensors(const nn::Layer& layer) { return !nn::tensors_of(layer).empty(); }

bool begins_fresh(const TrainUnit& unit) {
  const auto first = std::find_if(unit.net.layers().begin(), unit.net.layers().end(), has_tensors);
  return first == unit.net.layers().end() || unit.fresh.contains(first->name);
}

bool ends_fresh(const TrainUnit& unit) {
  const auto last = std::find_if(unit.net.layers().rbegin(), unit.net.layers().rend(), has_tensors);
  return last == unit.net.layers().rend() || unit.fresh.contains(last->name);
}

void take_statistics(const ModelMetadata& earlier, TrainUnit& unit) {
  const auto require_fit = [](const Standardization& kept, bool standardizes, const Samples& samples, const char* key) {
    if (kept.means.size() == (standardizes ? samples.shape.channels : 0)) return;
    throw InputError{fmt::format(R"("statistics" finds the means of {} channels, but the unit's "{}" needs {})",
                                 kept.means.size(), key, standardizes ? samples.shape.channels : 0)};
  };
  unit.start_statistics.inputs = earlier.inputs;
  unit.data.standardize = unit.data.standardize || !earlier.inputs.means.empty();
  require_fit(earlier.inputs, unit.data.standardize, unit.data.train.x, "standardize");
  if (ends_fresh(unit) || !unit.data.train.y || unit.data_needs().may_have_words()) return;
  unit.start_statistics.targets = earlier.targets;
  unit.data.y_standardize = unit.data.y_standardize || !earlier.targets.means.empty();
  require_fit(earlier.targets, unit.data.y_standardize, *unit.data.train.y, "y_standardize");
}

std::string warning_about(const std::string& start, std::string_view difference, std::string_view cure) {
  return fmt::format("the weights of {} were trained with {}; {}", excerpt(start), difference, cure);
}

void warn_of_other_preparation(const ModelMetadata& earlier, const Start& start, TrainUnit& unit) {
  const auto warn = [&](std::string_view difference, std::string_view cure) {
    unit.warnings.push_back(warning_about(start.name, difference, cure));
  };
  const TrainingStatistics statistics = statistics_of(unit);
  const ModelMetadata now = ModelMetadata::read(model_metadata(unit, statistics));
  const auto scale_of = [](const ModelMetadata& model) {
    return model.was_trained_on_bytes ? 1.0F / 255 : model.input_scale.value_or(1);
  };
  if ((!begins_fresh(unit) && earlier.inputs != now.inputs) || (!ends_fresh(unit) && earlier.targets != now.targets)) {
    const bool has_any = !earlier.inputs.means.empty() || !earlier.targets.means.empty();
    warn(has_any ? "other means and deviations" : "values that were not standardised",
         has_any ? R"("init": {"from": ..., "statistics": true} keeps those)"
                 : R"(leave out "standardize" and "y_standardize")");
  }
  if (!begins_fresh(unit) && scale_of(earlier) != scale_of(now))
    warn(fmt::format("inputs times {}, and these are times {}", scale_of(earlier), scale_of(now)),
         R"(unless the files differ by that, set "scale")");
  if (!ends_fresh(unit) && earlier.target_scale.value_or(1) != now.target_scale.value_or(1))
    warn(fmt::format("targets times {}", earlier.target_scale.value_or(1)),
         R"(unless the files differ by that, set "y_scale")");
  if (!ends_fresh(unit) && earlier.class_names != now.class_names)
    warn("other classes", R"(name the last layer in "init": {"from": ..., "fresh": ...})");
  if (start.columns) warn_of_other_columns(*start.columns, start.name, unit);
}

}  // namespace

std::optional<TableColumns> columns_beside(const std::filesystem::path& model) {
  const std::filesystem::path beside = model.parent_path() / kColumnsName;
  if (!is_side_file(beside) || !is_model_of_its_folder(model)) return std::nullopt;
  return TableColumns::read(beside);
}

void warn_of_other_columns(const TableColumns& earlier, const std::string& start, TrainUnit& unit) {
  if (!unit.data.columns) return;
  if (!begins_fresh(unit) && !earlier.gives_same_inputs(*unit.data.columns))
    unit.warnings.push_back(warning_about(start, "other columns, categories or medians", kTakeItsColumns));
  const auto headings_of = [](const TableColumns& columns) {
    std::vector<std::string> headings;
    for (const ColumnSource& target : columns.targets) headings.push_back(comparable_heading(target.heading));
    return headings;
  };
  const std::vector<std::string> before = headings_of(earlier);
  const std::vector<std::string> now = headings_of(*unit.data.columns);
  if (!ends_fresh(unit) && before != now && std::is_permutation(before.begin(), before.end(), now.begin(), now.end()))
    unit.warnings.push_back(warning_about(start, "the targets in another order", R"(give that order in "label")"));
}

nn::Initialization initialization_called(const std::string& text) {
  const std::vector<std::string_view> names = initialization_names();
  static_assert(static_cast<int>(nn::Initialization::kFile) == 3, "any other text is a file");
  return static_cast<nn::Initialization>(std::find(names.begin(), names.end(), lower_case(trimmed(text))) -
                                         names.begin());
}

std::set<std::string> layers_named(const Json* names, const nn::Graph& net) {
  if (names == nullptr) return {};
  std::vector<std::string_view> known;
  for (const nn::Layer& layer : net.layers()) {
    if (!nn::tensors_of(layer).empty()) known.emplace_back(layer.name);
  }
  std::set<std::string> layers;
  for (const Json& entry : names->is_array() ? *names : Json::array({*names})) {
    if (!entry.is_string()) throw InputError{R"(expected names of layers, as in ["conv1", "bn1"])"};
    const std::string name = lower_case(trimmed(entry.get<std::string>()));
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      throw InputError{fmt::format("the net has no layer {} with tensors{}", excerpt(name),
                                   known.empty() ? "" : "; " + suggestion(name, known))};
    }
    layers.insert(name);
  }
  return layers;
}

Start Start::parse(const Json& object, const nn::Graph& net, const Locate& locate) {
  const Json* init = find_field(object, "init");
  Start start;
  if (init != nullptr && init->is_object()) {
    require_known_keys(*init, {"from", "fresh", "match", "statistics"});
    start = {.initialization = nn::Initialization::kFile,
             .name = text_field(*init, "from").value_or(""),
             .matching = parse_matching(*init, net),
             .keeps_statistics = flag_field(*init, "statistics").value_or(false)};
    if (start.name.empty()) throw InputError{R"("from" must name a model, or the folder of a run)"};
  } else if (init != nullptr) {
    if (!init->is_string()) throw InputError{R"(expected text in quotes, or an object with "from")"};
    start.name = init->get<std::string>();
    start.initialization = initialization_called(start.name);
  }
  if (start.initialization == nn::Initialization::kFile) read_start_files(start, locate);
  return start;
}

void Start::apply_to(TrainUnit& unit) && {
  unit.initialization = initialization;
  if (initialization != nn::Initialization::kFile) return;
  // Only Burro's own metadata is read.
  const bool is_ours = file.metadata.contains("net") && file.metadata.contains("input_shape");
  const ModelMetadata earlier = is_ours ? ModelMetadata::read(file.metadata) : ModelMetadata{};
  unit.fresh = matching.fresh;
  try {
    unit.start = tensors_for(unit.net, std::move(file), matching);
  } catch (const InputError& error) {
    if (columns && unit.data.columns && !begins_fresh(unit) &&
        columns->input_count() != unit.data.columns->input_count()) {
      throw InputError{fmt::format("the table of {} made {} inputs, and this one makes {}; {}", excerpt(name),
                                   columns->input_count(), unit.data.columns->input_count(), kTakeItsColumns)};
    }
    throw InputError{fmt::format(R"(in {}, {}. In an object with "from", "fresh" names layers that start anew{})",
                                 excerpt(name), error.what(),
                                 matching.goes_by_order ? "" : R"(, and "match": "order" ignores the names)")};
  }
  if (keeps_statistics && !is_ours)
    throw InputError{fmt::format(R"(Burro did not write {}, so it holds no "statistics")", excerpt(name))};
  if (keeps_statistics) take_statistics(earlier, unit);
  if (is_ours) warn_of_other_preparation(earlier, *this, unit);
}

Json canonical_start(const TrainUnit& unit) {
  if (unit.initialization != nn::Initialization::kFile)
    return initialization_names().at(static_cast<std::size_t>(unit.initialization));
  Json object = Json::object();
  if (!unit.fresh.empty()) object["fresh"] = unit.fresh;
  const auto& [inputs, targets, weights] = unit.start_statistics;
  if (!inputs.means.empty() || !targets.means.empty()) {
    object["statistics"] =
        safetensors_digest({.tensors = {{"input_means", {{inputs.means.size()}, inputs.means}},
                                        {"input_factors", {{inputs.factors.size()}, inputs.factors}},
                                        {"target_means", {{targets.means.size()}, targets.means}},
                                        {"target_factors", {{targets.factors.size()}, targets.factors}}}});
  }
  if (object.empty()) return safetensors_digest(unit.start);
  object["from"] = safetensors_digest(unit.start);
  return object;
}

}  // namespace burro
