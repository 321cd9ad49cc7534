// Turns a sweep's training units, as typed, into rows. Their files are gzipped into the campaign's data folder and
// named after their contents, so that a campaign does not depend on the originals.
#pragma once

#include <fmt/core.h>

#include "server/campaigns/campaign.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/gzip.h"
#include "support/sha256.h"
#include "worker/jobs/train/kind.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/result.h"
#include "workunits/train/train_unit.h"

namespace burro::server {

class SweepUnits {
 public:
  struct Made {
    UnitRow row;                       // without its place in the campaign
    std::vector<std::string> metrics;  // that its epochs will have, the most telling first
  };

  // File names are relative to `base`, unless `stored_names` maps them to stored copies.
  SweepUnits(CampaignFolder folder, std::filesystem::path base, Json stored_names = Json::object())
      : folder_{std::move(folder)}, base_{std::move(base)}, stored_names_(std::move(stored_names)) {}

  // Throws an InputError.
  Made make(Json unit) {
    choice_field(unit, "kind", {TrainUnit::kKind});
    unit["kind"] = TrainUnit::kKind;
    std::string key;
    const auto load = [&](const Json& data, const DataNeeds& needs, const Locate& locate) {
      key = fmt::format("{} {} {} {}", needs.are_labels, needs.takes_tokens, needs.keeps_positions,
                        exact_json_text(data));
      return std::exchange(data_key_, "") == key ? std::move(data_) : DataSet::load(data, needs, locate);
    };
    TrainUnit parsed = TrainUnit::parse(
        unit, [&](const std::string& name) { return store(name); }, load);
    Made made{.row = {.digest = unit_digest(parsed.canonical()), .needs = train::needs_of(parsed)},
              .metrics = metrics_of(parsed)};

    std::set<std::string> files;
    const auto rename = [&](Json& object, const char* field) {
      const std::optional<std::string> name = text_field(object, field);
      if (!name) return;
      object[field] = *files.insert(store(*name).filename().string()).first;
    };
    for (const char* field : {"x", "y", "test_x", "test_y", "text"}) rename(unit["data"], field);
    if (parsed.initialization == nn::Initialization::kFile) rename(unit, "init");
    made.row.files.assign(files.begin(), files.end());
    made.row.text = exact_json_text(unit);
    data_ = std::move(parsed.data);
    data_key_ = key;
    return made;
  }

  [[nodiscard]] const Json& stored_names() const { return stored_names_; }

 private:
  static std::vector<std::string> metrics_of(const TrainUnit& unit) {
    std::vector<std::string> metrics;
    for (const auto& [set, is_there] :
         {std::pair{"holdout_", unit.data.holdout > 0}, {"test_", unit.data.test.has_value()}, {"", true}}) {
      if (!is_there) continue;
      const nn::Metrics known = unit.loss->metrics({}, 1, unit.target_shape());
      if (known.accuracy) metrics.push_back(fmt::format("{}accuracy", set));
      if (known.psnr) metrics.push_back(fmt::format("{}psnr", set));
      metrics.push_back(fmt::format("{}loss", set));
    }
    return metrics;
  }

  std::filesystem::path store(const std::string& name) try {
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

  CampaignFolder folder_;
  std::filesystem::path base_;
  Json stored_names_;
  // Most units have the data of the one before, which is then not read again.
  std::string data_key_;
  DataSet data_;
};

}  // namespace burro::server
