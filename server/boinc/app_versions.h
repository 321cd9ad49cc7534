// The versions of the apps that a project offers: a build of `burro` for each platform, in each plan class.
#pragma once

#include "server/boinc/apps.h"
#include "worker/boinc/install/payload.h"

namespace burro::server {

struct PlatformBuild {
  std::string platform;              // BOINC's name
  std::string class_template;        // of the plan classes that ask for just what this build needs
  std::vector<install::File> files;  // version.xml is the last

  // The XML of those in which the app runs.
  [[nodiscard]] std::string plan_classes(const App& app) const;
  [[nodiscard]] std::vector<std::string> plan_class_names(const App& app) const;
};

// Those of the portable packages, and the `burro` beside this program unless a package is for its platform. Throws an
// InputError that names a file that is no such package.
std::vector<PlatformBuild> builds_from(const std::vector<std::filesystem::path>& packages);

// Where the operator of a project without its code-signing key finds the files to sign, and puts their signatures.
inline constexpr const char* kFolderToSign = "to_sign";

// Writes them into `apps` in the current folder, with any such signatures, and gives their version, such as "1.00".
std::string put_versions_in_place(const std::vector<PlatformBuild>& builds, const std::vector<App>& apps);

}  // namespace burro::server
