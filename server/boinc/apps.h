// The BOINC apps that a project offers: one for each kind of unit and queue.
#pragma once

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

// Those to offer if there is room, the most needed first. Apps for large GPUs are wanted only once a campaign needs
// them, or if they are among the `registered`.
std::vector<App> wanted_apps(Project& project, const std::set<std::string>& registered);

std::string missing_app_warning(const std::string& campaign, const std::string& app);

}  // namespace burro::server
