// The versions of the apps that a project offers: a build of `burro` for each platform, in each plan class.
#pragma once

#include "worker/boinc/install/payload.h"

namespace burro::server {

struct PlatformBuild {
  std::string platform;              // BOINC's name
  std::string plan_classes;          // the XML of those that ask for just what this build needs
  std::vector<install::File> files;  // version.xml is the last
};

// Those of the portable packages, and the `burro` beside this program unless a package is for its platform. Throws an
// InputError that names a file that is no such package.
std::vector<PlatformBuild> builds_from(const std::vector<std::filesystem::path>& packages);

// Writes them into `apps` in the current folder, and gives their version, such as "1.00".
std::string put_versions_in_place(const std::vector<PlatformBuild>& builds);

}  // namespace burro::server
