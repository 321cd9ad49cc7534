// The apps and versions that BOINC's database has in service. Its feeder does not start if they are too many.
#pragma once

#include <pugixml.hpp>

#include "server/boinc/app_versions.h"
#include "server/boinc/database.h"

namespace burro::server {

struct AppVersion {
  std::int64_t id = 0;
  std::string app;
  std::string platform;
  std::string plan_class;
  std::int64_t number = 0;  // 100 for 1.00
  bool is_beta = false;

  // As in "burro_train 1.00 for windows_x86_64 (burro_cpu_windows)".
  [[nodiscard]] std::string text() const;
};

struct AppChoice {
  std::vector<App> offered;
  std::vector<std::string> without_room;  // the names of those that would pass BOINC's limits
  std::vector<std::string> deprecated;    // by the operator
};

// A version displaces only those of its own plan class. The others stay in service until they are retired.
enum class OldPlanClasses : std::uint8_t { kStay, kAreRetired };

class Catalogue {
 public:
  Catalogue() = default;
  explicit Catalogue(BoincDatabase& database);

  // Adds the apps in project.xml that the database does not know yet, as bin/xadd will.
  void add_apps_of(pugi::xml_node registered);

  [[nodiscard]] const std::set<std::string>& apps() const { return apps_; }
  [[nodiscard]] const std::vector<AppVersion>& versions() const { return versions_; }

  [[nodiscard]] AppChoice choose(const std::vector<App>& wanted, const std::vector<PlatformBuild>& builds,
                                 OldPlanClasses old_classes) const;

  // Burro's versions that hosts still get, though their app has a later one for their platform.
  [[nodiscard]] std::vector<AppVersion> superseded() const;

  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  std::set<std::string> apps_;
  std::set<std::string> deprecated_apps_;
  std::vector<AppVersion> versions_;  // those that the feeder loads
};

// Deprecates the superseded versions, with all earlier ones of their plan classes, and returns them.
std::vector<AppVersion> retire_superseded_versions(BoincDatabase& database);

}  // namespace burro::server
