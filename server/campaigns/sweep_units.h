// Turns a campaign's training units, as typed, into rows. Their files are gzipped into the campaign's data folder and
// named after their contents, so that a campaign does not depend on the originals.
#pragma once

#include <set>

#include "server/campaigns/campaign.h"
#include "workunits/train/train_unit.h"

namespace burro::server {

// If the description's "unit" names a file, puts its contents there. Returns the folder that the unit's paths are
// relative to.
std::filesystem::path read_unit_into(Json& description, const std::filesystem::path& base);
// Returns that unit. Throws an InputError unless there is one, and the policy can prove its results.
Json training_unit_of(const Json& description);

class SweepUnits {
 public:
  struct Made {
    UnitRow row;                       // without its place in the campaign
    std::vector<std::string> metrics;  // that its epochs will have, the most telling first
    Json canonical;
  };

  // File names are relative to `base`, unless `stored_names` maps them to stored copies.
  SweepUnits(CampaignFolder folder, std::filesystem::path base, Json stored_names = Json::object())
      : folder_{std::move(folder)}, base_{std::move(base)}, stored_names_(std::move(stored_names)) {}

  // Logs the warnings that no earlier unit had. Throws an InputError. If the run is to be cut into legs, `plan_legs`
  // must give the parsed unit one, and the row then has the needs of that leg.
  Made make(Json unit, const std::function<void(TrainUnit&)>& plan_legs = {});
  // Warns if this metric of the unit means something else, or is of other samples, than that of the first unit.
  void compare_measure(const Made& made, const std::string& measure);
  void warn_once(const std::string& warning);

  [[nodiscard]] const Json& stored_names() const { return stored_names_; }

 private:
  void name_file_within_folder(Json& object, const char* field, std::string_view file) const;
  std::filesystem::path store(const std::string& name);

  CampaignFolder folder_;
  std::filesystem::path base_;
  Json stored_names_;
  // Most units have the data of the one before, which is then not read again.
  std::string data_key_;
  DataSet data_;
  std::set<std::string> warnings_;
  std::optional<Json> first_basis_;
};

}  // namespace burro::server
