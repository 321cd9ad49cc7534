// Sets Burro up in a BOINC client's project folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::install {

struct Gpu {
  std::string name;
  std::string plan_class;
  std::string problem;        // why Burro cannot use it; empty if it can
  bool is_reachable = false;  // by the folder's owner
};

struct Summary {
  std::filesystem::path folder;
  std::string owner;
  std::vector<std::string> apps;
  std::vector<Gpu> gpus;
  std::vector<std::string> steps;  // that are left to the volunteer
};

// Only for root or the folder's owner. Afterwards this process is in that folder, and runs as its owner.
Summary install_into(const std::filesystem::path& folder);

}  // namespace burro::install
