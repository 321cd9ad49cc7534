// Has BOINC's tools make jobs from a campaign's units.
#pragma once

#include "server/boinc/database.h"
#include "server/project/project.h"

namespace burro::server {

// Makes a job in each unit's queue, unless the unit's state has changed since it was read. `outbox` is a folder that no
// other process uses meanwhile.
void make_jobs(Project& project, BoincDatabase& database, const Campaign& campaign, const std::filesystem::path& outbox,
               std::vector<UnitRow> units);

}  // namespace burro::server
