// Turns a campaign's training units, as typed, into rows. Their files are copied into the campaign's data folder and
// named after their contents, so that a campaign does not depend on the originals.
#pragma once

#include <set>

#include "server/campaigns/campaign.h"
#include "server/campaigns/training/unit_metrics.h"

namespace burro::server {

// If the description's "unit" names a file, puts its contents there. Returns the folder that the unit's paths are
// relative to.
std::filesystem::path read_unit_into(Json& description, const std::filesystem::path& base);
// Returns that unit. Throws an InputError unless there is one, and the policy can prove its results.
Json training_unit_of(const Json& description);

// A campaign that an earlier release added goes on by the first edition of the rules. A new one has no progress yet.
inline Edition edition_in(const Json& progress) {
  return {.is_first = !progress.empty() && !progress.contains(kEditionKey)};
}

// Maps the names of a unit's files to those of their copies, which the unit's stored text has in their places.
Json stored_names_in(Json unit, const std::string& stored_text);
// Returns the name of a file that is still at `base`, and no longer what its copy is.
std::optional<std::string> changed_file_among(const Json& stored_names, const std::filesystem::path& base);

class StoredUnits {
 public:
  struct Made {
    UnitRow row;  // without its place in the campaign
    UnitMetrics metrics;
    Json canonical;
  };

  // File names are relative to `base`, unless `stored_names` maps them to stored copies.
  StoredUnits(CampaignFolder folder, std::filesystem::path base, UnitReading reading,
              Json stored_names = Json::object())
      : folder_{std::move(folder)},
        base_{std::move(base)},
        reading_{std::move(reading)},
        stored_names_(std::move(stored_names)) {}

  // Logs the notes and warnings that no earlier unit had. Throws an InputError. If the run is to be cut into legs,
  // `plan_legs` must give the parsed unit one, and the row then has the needs of that leg.
  Made make(Json unit, const std::function<void(TrainUnit&)>& plan_legs);
  // Refuses a unit in which this metric means something else, or is of other samples, than in the first one.
  void compare_measure(const Made& made, const std::string& measure);
  void warn_once(const std::string& warning);

  [[nodiscard]] const Json& stored_names() const { return stored_names_; }

 private:
  // Files of tokens are not gzipped, so that a worker can map them.
  enum class Packing : std::uint8_t { kGzip, kAsItIs };

  DataSet load(const Json& data, const DataNeeds& needs, const Locate& locate);
  void read_folder_of_start(const Json& name);
  // Both put the stored copy's name in place of the typed one, and collect those names.
  void rename_as_stored(Json& name, std::set<std::string>& files);
  std::set<std::string> rename_data_files(Json& data, const DataSet& set);
  void name_file_within_folder(Json& object, const char* field, std::string_view file) const;
  void store_tokens_and_expand(Json& data);
  std::filesystem::path store(const std::string& name, Packing packing = Packing::kGzip);

  CampaignFolder folder_;
  std::filesystem::path base_;
  UnitReading reading_;
  Json stored_names_;
  // Most units have the data of the one before, which is then not read again.
  std::string data_key_;
  std::optional<DataSet> data_;
  std::tuple<bool, bool, Pooling> standardizing_;          // as it was read, before the unit corrected it
  std::map<std::string, TableColumns> columns_of_starts_;  // by the models' names
  std::set<std::string> logged_;
  std::optional<UnitMetrics> first_metrics_;
};

}  // namespace burro::server
