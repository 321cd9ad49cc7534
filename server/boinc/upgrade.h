// Puts this Burro into service in a BOINC project, from stopping the daemons to starting them again.
#pragma once

#include "server/boinc/install.h"

namespace burro::server {

struct Upgrade {
  Installation installation;
  std::vector<AppVersion> retired;
  std::optional<std::filesystem::path> copy_of_campaigns;  // made if they had to be migrated
};

// It may be repeated, as after a failure. If only the publishing of the apps fails, the daemons are started all the
// same, and hosts go on with the versions that they have.
Upgrade upgrade_project(const std::filesystem::path& root, const std::vector<PlatformBuild>& builds);

}  // namespace burro::server
