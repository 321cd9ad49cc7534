#include "server/boinc/apps.h"

#include "worker/kinds.h"

namespace burro::server {

std::string App::title() const {
  if (queue == kAnyDevice) return std::string{kind->title};
  if (runs_on_cpus()) return fmt::format("{}, for CPUs", kind->title);
  return fmt::format("{}, for GPUs{}", kind->title,
                     gpu_gigabytes().empty() ? "" : fmt::format(" of {} GB", gpu_gigabytes()));
}

AppChoice choose_apps(Project& project, pugi::xml_node registered) {
  constexpr std::size_t kMostApps = 10;  // with more, BOINC's feeder does not start
  std::vector<App> wanted;               // the most needed first
  for (const Kind& kind : kinds()) wanted.push_back({&kind, std::string{kAnyDevice}});
  std::set<std::string> taken;
  for (const pugi::xml_node app : registered.children("app")) {
    if (app.child("deprecated").text().as_int() != 0) continue;
    const std::string name = trimmed(app.child_value("name"));
    taken.insert(name);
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

  AppChoice choice;
  std::set<std::string> seen;
  for (const App& app : wanted) {
    if (!seen.insert(app.name()).second) continue;
    if (taken.size() < kMostApps) taken.insert(app.name());
    taken.contains(app.name()) ? choice.offered.push_back(app) : choice.without_room.push_back(app.name());
  }
  return choice;
}

std::string missing_app_warning(const std::string& campaign, const std::string& app) {
  return fmt::format("units of {} wait for the app {}; repeat `burro-project install` and the steps that it names",
                     campaign, app);
}

}  // namespace burro::server
