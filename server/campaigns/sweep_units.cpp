#include "server/campaigns/sweep_units.h"

#include <fmt/core.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/gzip.h"
#include "support/log.h"
#include "support/sha256.h"
#include "support/text.h"
#include "worker/jobs/train/kind.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/result.h"
#include "workunits/train/start.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

std::vector<std::string> metrics_of(const TrainUnit& unit) {
  std::vector<std::string> metrics;
  for (const auto& [set, is_there] :
       {std::pair{"holdout_", unit.data.holdout.exists()}, {"test_", unit.data.test.has_value()}, {"", true}}) {
    if (!is_there) continue;
    const nn::Metrics known = unit.loss->metrics({}, 1, unit.target_shape());
    if (known.accuracy) metrics.push_back(fmt::format("{}accuracy", set));
    if (known.psnr) metrics.push_back(fmt::format("{}psnr", set));
    metrics.push_back(fmt::format("{}loss", set));
  }
  return metrics;
}

// The parts of a canonical unit on which the meaning of a measure rests: its samples, their targets, and the loss.
Json basis_of(const std::string& measure, const Json& unit) {
  const Json& data = unit.at("data");
  const bool has_targets = data.contains("y");
  std::vector<std::string> keys{"text", "context", measure.starts_with("test") ? "test_" : ""};
  keys.back() += has_targets ? "y" : "x";
  if (measure.starts_with("holdout")) keys.insert(keys.end(), {"holdout", "folds", "stratify"});
  if (!measure.ends_with("accuracy")) keys.insert(keys.end(), {has_targets ? "y_scale" : "scale", "y_standardize"});
  Json basis = Json::object();
  for (const std::string& key : keys) basis[key] = data.value(key, Json{});
  if (measure.starts_with("holdout") && !data.contains("text"))
    basis["holdout_seed"] = data.value("holdout_seed", unit.value("seed", Json(0U)));
  if (measure.ends_with("loss")) basis["loss"] = unit.value("loss", Json{});
  return basis;
}

// The object and the key of the starting model's file, if the unit has one.
std::pair<Json*, const char*> place_of_start(Json& unit) {
  const bool is_object = unit.contains("init") && unit["init"].is_object();
  return is_object ? std::pair{&unit["init"], "from"} : std::pair{&unit, "init"};
}

}  // namespace

std::filesystem::path read_unit_into(Json& description, const std::filesystem::path& base) {
  Json& unit = description["unit"];
  if (!unit.is_string()) return base;
  const std::filesystem::path path = base / unit.get<std::string>();
  try {
    unit = read_unit_file(path);
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", path.string(), error.what())};
  }
  return path.parent_path();
}

Json training_unit_of(const Json& description) {
  if (Policy::parse(description).copies < 2)
    throw InputError{R"(training needs two "copies" or more: only a second run can prove a training result)"};
  const Json* unit = find_field(description, "unit");
  if (unit == nullptr || !unit->is_object())
    throw InputError{R"("unit" must be a training unit, or the name of its file)"};
  return *unit;
}

SweepUnits::Made SweepUnits::make(Json unit, const std::function<void(TrainUnit&)>& plan_legs) {
  if (find_field(unit, "leg") != nullptr) throw InputError{R"(a campaign makes the legs itself, by its "leg_steps")"};
  choice_field(unit, "kind", {TrainUnit::kKind});
  unit["kind"] = TrainUnit::kKind;
  const auto [start, start_key] = place_of_start(unit);
  name_file_within_folder(*start, start_key, kModelName);
  if (unit.contains("data")) name_file_within_folder(unit["data"], "columns", kColumnsName);
  std::string key;
  const auto load = [&](const Json& data, const DataNeeds& needs, const Locate& locate) {
    Json files = data;
    if (files.is_object()) files.erase("fold");
    key = fmt::format("{} {} {} {} {}", needs.are_labels, needs.takes_tokens, needs.keeps_positions,
                      needs.are_probabilities, exact_json_text(files));
    DataSet set = std::exchange(data_key_, "") == key ? std::move(data_) : DataSet::load(data, needs, locate);
    set.holdout = Holdout::parse(data);
    return set;
  };
  TrainUnit parsed = TrainUnit::parse(
      unit, [&](const std::string& name) { return store(name); }, load);
  if (parsed.initialization == nn::Initialization::kFile) {
    const std::string name = start->at(start_key);
    if (const std::optional<TableColumns> earlier = columns_beside(base_ / name))
      warn_of_other_columns(*earlier, name, parsed);
  }
  for (const std::string& warning : parsed.warnings) warn_once(warning);
  Made made{.metrics = metrics_of(parsed), .canonical = parsed.canonical()};
  if (plan_legs) plan_legs(parsed);
  made.row = {.digest = unit_digest(made.canonical), .needs = train::needs_of(parsed)};

  std::set<std::string> files;
  const auto rename = [&](Json& object, const char* field) {
    const std::optional<std::string> name = text_field(object, field);
    if (!name) return;
    object[field] = *files.insert(store(*name).filename().string()).first;
  };
  for (const char* field : {"x", "y", "test_x", "test_y", "text", "columns"}) rename(unit["data"], field);
  if (parsed.initialization == nn::Initialization::kFile) rename(*start, start_key);
  made.row.files.assign(files.begin(), files.end());
  made.row.text = exact_json_text(unit);
  data_ = std::move(parsed.data);
  // A starting model's statistics may have changed how the data is standardised.
  if (parsed.start_statistics.inputs.means.empty() && parsed.start_statistics.targets.means.empty()) data_key_ = key;
  return made;
}

void SweepUnits::compare_measure(const Made& made, const std::string& measure) {
  const Json basis = basis_of(measure, made.canonical);
  if (!first_basis_) first_basis_ = basis;
  for (const std::string& key : keys_that_differ(basis, *first_basis_)) {
    warn_once(fmt::format(
        R"(the runs differ in "{}", so their {} does not measure one thing, and the ranks mean little; {})", key,
        measure,
        key == "loss" && made.metrics.front().ends_with("accuracy") ? R"(choose an accuracy as the "measure")"
                                                                    : "make a sweep for each value"));
  }
}

void SweepUnits::warn_once(const std::string& warning) {
  if (warnings_.insert(warning).second) log::warning("{}", warning);
}

void SweepUnits::name_file_within_folder(Json& object, const char* field, std::string_view file) const {
  if (!object.is_object() || !object.contains(field) || !object[field].is_string()) return;
  const std::string within = fmt::format("{}/{}", object[field].get<std::string>(), file);
  const bool is_rule = file == kModelName && initialization_called(object[field]) != nn::Initialization::kFile;
  if (!is_rule && (stored_names_.contains(within) || file_exists(base_ / within))) object[field] = within;
}

std::filesystem::path SweepUnits::store(const std::string& name) try {
  constexpr std::uint64_t kLargest = (std::uint64_t{1} << 31) - 1;  // BOINC's staging tool counts bytes in an int
  constexpr std::size_t kNameDigits = 24;
  if (!stored_names_.contains(name)) {
    if (std::error_code error; std::filesystem::file_size(base_ / name, error) > kLargest && !error) {
      throw InputError{fmt::format("{} is larger than the limit of 2 GiB for a campaign's file; gzip it", name)};
    }
    const std::string bytes = read_file(base_ / name, kLargest);
    const std::string stored = sha256(bytes).substr(0, kNameDigits) + ".gz";
    create_folder(folder_.data());
    if (!file_exists(folder_.data() / stored)) {
      write_file(folder_.data() / stored, is_gzipped(bytes) ? bytes : gzipped(bytes));
    }
    stored_names_[name] = stored;
  }
  return folder_.data() / stored_names_[name].get<std::string>();
} catch (const DiskError& error) {
  if (file_exists(base_ / name)) throw;
  throw InputError{error.what()};
}

}  // namespace burro::server
