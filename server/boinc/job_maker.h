// Has BOINC's tools make jobs from a campaign's units.
#pragma once

#include "server/boinc/database.h"
#include "server/project/project.h"

namespace burro::server {

class JobMaker {
 public:
  // `outbox` is a folder that no other process uses meanwhile.
  JobMaker(Project& project, BoincDatabase& database, const Campaign& campaign, std::filesystem::path outbox)
      : project_{project}, database_{database}, campaign_{campaign}, outbox_{std::move(outbox)} {}

  // Makes a job in each unit's queue, unless the unit's state has changed since it was read.
  void make_jobs(std::vector<UnitRow> units);

 private:
  void choose_unused_serials(std::vector<UnitRow>& units);
  void advance(std::vector<UnitRow>& units, UnitState next);
  void create_work(const std::vector<UnitRow>& units);
  [[nodiscard]] std::string job_of(const UnitRow& unit) const { return JobName::of(campaign_.row().name, unit).text(); }
  [[nodiscard]] std::string installed_template(std::string_view suffix) const;
  [[nodiscard]] std::string input_template(const UnitRow& unit) const;
  [[nodiscard]] std::string output_template(const UnitRow& unit) const;

  Project& project_;
  BoincDatabase& database_;
  const Campaign& campaign_;
  std::filesystem::path outbox_;
};

}  // namespace burro::server
