#include "server/campaigns/training/stored_units.h"

#include <fmt/core.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/gzip.h"
#include "support/log.h"
#include "support/sha256.h"
#include "worker/jobs/train/first_edition.h"
#include "worker/jobs/train/kind.h"
#include "workunits/data/data_options.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/result.h"
#include "workunits/train/parse/start_fit.h"
#include "workunits/train/weights/hugging_face.h"
#include "workunits/train/weights/run_folder.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

constexpr std::uint64_t kLargestFile = (std::uint64_t{1} << 31) - 1;  // BOINC's staging tool counts bytes in an int

std::string stem_for(const std::string& digest) { return digest.substr(0, train::kStoredNameDigits); }

bool is_key_of_tokens(std::string_view key) { return key.ends_with("tokens"); }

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
  Policy::parse(description).require_proof_for(train::kind());
  const Json* unit = find_field(description, "unit");
  if (unit == nullptr || !unit->is_object())
    throw InputError{R"("unit" must be a training unit, or the name of its file)"};
  return *unit;
}

Json stored_names_in(Json unit, const std::string& stored_text) {
  Json stored = parse_exact_json(stored_text);
  Json names = Json::object();
  const auto add = [&](const Json& typed, const Json& renamed, const char* key) {
    if (const std::optional<std::string> name = text_field(typed, key); name && renamed.at(key) != *name)
      names[*name] = renamed.at(key);
  };
  for (const char* key : kSampleFileKeys) add(unit.at("data"), stored.at("data"), key);
  add(unit.at("data"), stored.at("data"), "columns");
  add(*place_of_start(unit).first, *place_of_start(stored).first, place_of_start(unit).second);
  return names;
}

std::optional<std::string> changed_file_among(const Json& stored_names, const std::filesystem::path& base) {
  for (const auto& entry : stored_names.items()) {
    const std::filesystem::path path = base / entry.key();
    std::error_code ignored;
    // A folder stands for its model or for its columns.
    std::vector<std::filesystem::path> files{path};
    if (is_directory(path, ignored)) files = {path / kModelName, path / kColumnsName};
    std::erase_if(files, [&](const std::filesystem::path& file) { return !is_regular_file(file, ignored); });
    const auto is_stored = [&](const std::filesystem::path& file) {
      Sha256 digest;
      read_file(file, kLargestFile, [&](std::string_view part) { digest.add(part); });
      return entry.value().get<std::string>().starts_with(stem_for(digest.finish()));
    };
    if (!files.empty() && std::ranges::none_of(files, is_stored)) return entry.key();
  }
  return std::nullopt;
}

DataSet StoredUnits::load(const Json& data, const DataNeeds& needs, const Locate& locate) {
  Json files = data;
  if (files.is_object()) files.erase("fold");
  const std::string key = fmt::format("{} {} {} {} {} {}", needs.are_labels, needs.takes_tokens, needs.keeps_positions,
                                      needs.are_probabilities, needs.ignored_label.value_or(0), exact_json_text(files));
  std::optional<DataSet> set = std::exchange(data_, std::nullopt);
  if (set && key == data_key_) {
    const Holdout typed = Holdout::parse(data);
    set->holdout.fold = typed.fold;
    set->holdout.seed = typed.seed;
    std::tie(set->standardize, set->y_standardize, set->pooling) = standardizing_;
    return std::move(*set);
  }
  set.reset();
  DataSet read = DataSet::load(data, needs, locate);
  data_key_ = key;
  standardizing_ = {read.standardize, read.y_standardize, read.pooling};
  return read;
}

// The stored copy of a model has nothing of its run beside it, so the original's folder is read before it is stored.
void StoredUnits::read_folder_of_start(const Json& name) {
  if (!name.is_string() || stored_names_.contains(name.get<std::string>()) ||
      initialization_called(name) != nn::Initialization::kFile)
    return;
  if (const std::optional<TableColumns> columns =
          columns_beside(checked_model_in(base_ / name.get<std::string>(), reading_.edition)))
    columns_of_starts_[name] = *columns;
}

void StoredUnits::rename_as_stored(Json& name, std::set<std::string>& files) {
  name = *files.insert(store(name).filename().string()).first;
}

std::set<std::string> StoredUnits::rename_data_files(Json& data, const DataSet& set) {
  std::set<std::string> files;
  for (const char* key : kSampleFileKeys) {
    if (find_field(data, key) == nullptr) continue;
    Json& named = data[key];
    if (is_key_of_tokens(key)) {
      named = Json::array();
      const Split& split = key == std::string_view{"tokens"} ? set.train : set.split_with_holdout();
      for (const Shard& shard : split.x.corpus->shards())
        rename_as_stored(named.emplace_back(shard.stated())["file"], files);
    } else {
      for (Json& name : named) rename_as_stored(name, files);  // a single name is its own only item
    }
  }
  if (find_field(data, "columns") != nullptr) rename_as_stored(data["columns"], files);
  return files;
}

StoredUnits::Made StoredUnits::make(Json unit, const std::function<void(TrainUnit&)>& plan_legs) {
  if (find_field(unit, "leg") != nullptr) throw InputError{R"(a campaign makes the legs itself, by its "leg_steps")"};
  choice_field(unit, "kind", {TrainUnit::kKind});
  unit["kind"] = TrainUnit::kKind;
  if (!reading_.edition.is_first) unit.emplace(kEditionKey, kCurrentEdition);
  const auto [start, start_key] = place_of_start(unit);
  if (const Json name = start->value(start_key, Json{});
      name.is_string() && is_hugging_face_folder(base_ / name.get<std::string>()))
    throw InputError{R"(a campaign's "init" must be one file; make it with `burro export FOLDER --safetensors FILE`)"};
  name_file_within_folder(*start, start_key, kModelName);
  read_folder_of_start(start->value(start_key, Json{}));
  if (unit.contains("data")) name_file_within_folder(unit["data"], "columns", kColumnsName);
  if (unit.contains("data")) store_tokens_and_expand(unit["data"]);
  TrainUnit parsed = TrainUnit::parse(unit, [this](const std::string& name) { return store(name); },
                                      {reading_.edition, reading_.workers, std::bind_front(&StoredUnits::load, this)});
  const bool starts_from_file = parsed.initialization == nn::Initialization::kFile;
  if (starts_from_file) {
    const std::string name = start->at(start_key);
    if (const auto found = columns_of_starts_.find(name);
        found != columns_of_starts_.end() && !flag_field(*start, "adapt").value_or(false))
      require_same_columns(found->second, name, parsed);
  }
  for (const std::string& note : parsed.notes) {
    if (logged_.insert(note).second) log::info("{}", note);
  }
  for (const std::string& warning : parsed.warnings) warn_once(warning);
  Made made{.metrics = UnitMetrics{parsed}, .canonical = parsed.canonical()};
  plan_legs(parsed);
  made.row = {.digest = unit_digest(made.canonical), .needs = train::needs_of(parsed)};

  std::set<std::string> files = rename_data_files(unit["data"], parsed.data);
  if (starts_from_file) rename_as_stored((*start)[start_key], files);
  made.row.files.assign(files.begin(), files.end());
  made.row.text = exact_json_text(unit);
  data_ = std::move(parsed.data);
  return made;
}

void StoredUnits::compare_measure(const Made& made, const std::string& measure) {
  if (!first_metrics_) first_metrics_ = made.metrics;
  made.metrics.require_like(*first_metrics_, measure, reading_.edition);
}

void StoredUnits::warn_once(const std::string& warning) {
  if (logged_.insert(warning).second) log::warning("{}", warning);
}

void StoredUnits::name_file_within_folder(Json& object, const char* field, std::string_view file) const {
  if (!object.is_object() || !object.contains(field) || !object[field].is_string()) return;
  const std::string within = fmt::format("{}/{}", object[field].get<std::string>(), file);
  const bool is_rule = file == kModelName && initialization_called(object[field]) != nn::Initialization::kFile;
  if (!is_rule && (stored_names_.contains(within) || file_exists(base_ / within))) object[field] = within;
}

// A pattern stands for the files that it first fitted, since later units are made without the originals.
void StoredUnits::store_tokens_and_expand(Json& data) {
  data = with_patterns_expanded(std::move(data), [&](const std::string& pattern) -> std::vector<std::string> {
    if (!stored_names_.contains(pattern)) {
      std::vector<std::string> names = files_that_fit(pattern, [&](const std::string& name) { return base_ / name; });
      if (names.front() == pattern) return names;
      stored_names_[pattern] = names;
    }
    return stored_names_[pattern].is_array() ? stored_names_[pattern] : Json::array({pattern});
  });
  for (const char* key : kSampleFileKeys) {
    for (const Json& item : is_key_of_tokens(key) && data.is_object() ? listed_files(data, key) : Json::array())
      store(item.is_object() ? Shard::parse(item).name : checked_file_name(item, key), Packing::kAsItIs);
  }
}

std::filesystem::path StoredUnits::store(const std::string& name, Packing packing) try {
  if (!stored_names_.contains(name)) {
    if (std::error_code error; std::filesystem::file_size(base_ / name, error) > kLargestFile && !error) {
      throw InputError{fmt::format("{} is larger than the limit of 2 GiB for a campaign's file; {}", name,
                                   packing == Packing::kGzip ? "gzip it" : "cut it into shards")};
    }
    const std::string bytes = read_file(base_ / name, kLargestFile);
    const std::string stored = stem_for(sha256(bytes)) + (packing == Packing::kGzip ? ".gz" : ".bin");
    create_folder(folder_.data());
    if (!file_exists(folder_.data() / stored)) {
      write_file(folder_.data() / stored, packing == Packing::kAsItIs || is_gzipped(bytes) ? bytes : gzipped(bytes));
    }
    stored_names_[name] = stored;
  }
  return folder_.data() / stored_names_[name].get<std::string>();
} catch (const DiskError& error) {
  if (file_exists(base_ / name)) throw;
  throw InputError{error.what()};
}

}  // namespace burro::server
