// Sets Burro up in a BOINC client's project folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace burro::install {

struct Gpu {
  std::string name;
  std::string plan_class;
  std::string problem;               // why Burro cannot use it; empty if it can
  std::optional<bool> is_reachable;  // by the folder's owner; nothing if we could not act as that user
};

struct Report {
  std::filesystem::path folder;
  std::string owner;
  std::vector<std::string> apps;
  std::optional<std::string> cpu_device;  // nothing: CPU tasks will use the twin
  std::vector<Gpu> gpus;
  std::vector<std::string> steps;  // that are left to the volunteer
};

// Afterwards this process is in that folder and, if it was root, runs as the folder's owner.
Report install_into(const std::filesystem::path& folder);

}  // namespace burro::install
