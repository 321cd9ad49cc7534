// Turns a sweep's training units, as typed, into rows. Their files are gzipped into the campaign's data folder and
// named after their contents, so that a campaign does not depend on the originals.
#pragma once

#include "server/campaigns/campaign.h"
#include "workunits/train/train_unit.h"

namespace burro::server {

class SweepUnits {
 public:
  struct Made {
    UnitRow row;                       // without its place in the campaign
    std::vector<std::string> metrics;  // that its epochs will have, the most telling first
  };

  // File names are relative to `base`, unless `stored_names` maps them to stored copies.
  SweepUnits(CampaignFolder folder, std::filesystem::path base, Json stored_names = Json::object());

  // Throws an InputError.
  Made make(Json unit);
  [[nodiscard]] const Json& stored_names() const { return stored_names_; }

 private:
  std::filesystem::path store(const std::string& name);

  CampaignFolder folder_;
  std::filesystem::path base_;
  Json stored_names_;
  // Most units have the data of the one before, which is then not read again.
  std::string data_key_;
  DataSet data_;
};

}  // namespace burro::server
