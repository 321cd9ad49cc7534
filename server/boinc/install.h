// Sets Burro up in a BOINC project. It changes only what is missing or out of date, so it may be repeated.
#pragma once

#include "server/boinc/catalogue.h"

namespace burro::server {

struct Installation {
  std::vector<std::string> apps;
  std::vector<std::string> platforms;
  std::string version;             // of the apps, such as "1.00"
  std::vector<std::string> steps;  // that are left to the operator
};

// Throws an InputError unless BOINC's server is recent enough. `root` is a project, or the folder where it was built.
void require_recent_server(const std::filesystem::path& root);

// Writes the files, and leaves it to the caller to publish the apps and restart the daemons. The project becomes the
// current folder.
Installation install_into_project(const std::filesystem::path& root, const std::vector<PlatformBuild>& builds,
                                  OldPlanClasses old_classes);

}  // namespace burro::server
