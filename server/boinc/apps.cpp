#include "server/boinc/apps.h"

#include "worker/kinds.h"

namespace burro::server {

std::string App::title() const {
  if (queue == kAnyDevice) return std::string{kind->title};
  if (runs_on_cpus()) return fmt::format("{}, for CPUs", kind->title);
  return fmt::format("{}, for GPUs{}", kind->title,
                     gpu_gigabytes().empty() ? "" : fmt::format(" of {} GB", gpu_gigabytes()));
}

std::vector<App> wanted_apps(Project& project, const std::set<std::string>& registered) {
  std::vector<App> wanted;
  for (const Kind& kind : kinds()) wanted.push_back({&kind, std::string{kAnyDevice}});
  for (const std::string& name : registered) {
    for (const Kind& kind : kinds()) {
      if (name.starts_with(kind.app_name(kGpusOnly))) wanted.push_back({&kind, name.substr(kind.app_name().size())});
    }
  }
  for (const std::string& name : project.campaign_names()) {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    for (const std::string& queue : campaign->queues()) wanted.push_back({&campaign->kind(), queue});
  }
  for (const std::string_view queue : {kGpusOnly, kCpusOnly}) {
    for (const Kind& kind : kinds()) wanted.push_back({&kind, std::string{queue}});
  }
  std::set<std::string> seen;
  std::erase_if(wanted, [&](const App& app) { return !seen.insert(app.name()).second; });
  return wanted;
}

std::string missing_app_warning(const std::string& campaign, const std::string& app) {
  return fmt::format("units of {} wait for the app {}; run `burro-project upgrade`", campaign, app);
}

}  // namespace burro::server
