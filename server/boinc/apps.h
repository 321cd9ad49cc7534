// The BOINC apps that a project offers: one for each kind of unit and queue.
#pragma once

#include <pugixml.hpp>

#include "server/project/project.h"

namespace burro::server {

struct App {
  const Kind* kind = nullptr;
  std::string queue;

  [[nodiscard]] std::string name() const { return kind->app_name(queue); }
  [[nodiscard]] std::string title() const;
  [[nodiscard]] bool runs_on_cpus() const { return !queue.starts_with(kGpusOnly); }
  [[nodiscard]] bool runs_on_gpus() const { return queue != kCpusOnly; }
  // As in "8", for an app that asks more of a GPU than the others do; else "".
  [[nodiscard]] std::string gpu_gigabytes() const { return runs_on_cpus() ? "" : queue.substr(kGpusOnly.size()); }
};

struct AppChoice {
  std::vector<App> offered;
  std::vector<std::string> without_room;  // the names of those that would pass BOINC's limit
};

// `registered` is the root of project.xml. Apps for large GPUs are offered only once a campaign needs them.
AppChoice choose_apps(Project& project, pugi::xml_node registered);

std::string missing_app_warning(const std::string& campaign, const std::string& app);

}  // namespace burro::server
