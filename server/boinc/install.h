// Sets Burro up in a BOINC project. It changes only what is missing or out of date, so it may be repeated.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::server {

struct Installation {
  std::vector<std::string> apps;
  std::vector<std::string> platforms;
  std::string version;             // of the apps, such as "1.00"
  std::vector<std::string> steps;  // that are left to the operator
};

// It offers the `burro` of each package and, if none is for this machine's platform, the one beside this program.
Installation install_into_project(const std::filesystem::path& root,
                                  const std::vector<std::filesystem::path>& packages);

}  // namespace burro::server
