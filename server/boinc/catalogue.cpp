#include "server/boinc/catalogue.h"

#include <fmt/ranges.h>

#include "support/text.h"

namespace burro::server {
namespace {

// The sizes of the tables in the feeder's shared memory.
constexpr std::size_t kMostApps = 10;
constexpr std::size_t kMostVersions = 99;

bool is_burros(const AppVersion& version) { return version.app.starts_with("burro_"); }

// How many more versions the feeder loads once the app has these builds.
std::int64_t further_versions(const std::vector<AppVersion>& versions, const App& app,
                              const std::vector<PlatformBuild>& builds, OldPlanClasses old_classes) {
  std::int64_t further = 0;
  for (const PlatformBuild& build : builds) {
    const std::vector<std::string> classes = build.plan_class_names(app);
    further += std::ssize(classes) - std::ranges::count_if(versions, [&](const AppVersion& old) {
                 return old.app == app.name() && old.platform == build.platform &&
                        (old_classes == OldPlanClasses::kAreRetired || std::ranges::count(classes, old.plan_class) > 0);
               });
  }
  return further;
}

}  // namespace

std::string AppVersion::text() const {
  return fmt::format("{} {}.{:02} for {} ({})", app, number / 100, number % 100, platform, plan_class);
}

// The feeder loads the latest version of each plan class or, for an app with a least version, all from that one on.
Catalogue::Catalogue(BoincDatabase& database) {
  for (const BoincDatabase::Row& row : database.query("SELECT name, deprecated FROM app"))
    (row[1] == "0" ? apps_ : deprecated_apps_).insert(row[0]);
  for (const BoincDatabase::Row& row : database.query(R"(
SELECT v.id, a.name, p.name, v.plan_class, v.version_num, v.beta
FROM app_version v JOIN app a ON a.id = v.appid JOIN platform p ON p.id = v.platformid
WHERE v.deprecated = 0 AND a.deprecated = 0 AND p.deprecated = 0 AND v.version_num >= IF(a.min_version > 0,
  a.min_version, (SELECT MAX(version_num) FROM app_version WHERE appid = v.appid AND platformid = v.platformid
                    AND plan_class = v.plan_class AND deprecated = 0))
ORDER BY v.id)")) {
    versions_.push_back({std::stoll(row[0]), row[1], row[2], row[3], std::stoll(row[4]), row[5] != "0"});
  }
}

void Catalogue::add_apps_of(pugi::xml_node registered) {
  for (const pugi::xml_node app : registered.children("app")) {
    const std::string name = trimmed(app.child_value("name"));
    if (!deprecated_apps_.contains(name)) apps_.insert(name);
  }
}

AppChoice Catalogue::choose(const std::vector<App>& wanted, const std::vector<PlatformBuild>& builds,
                            OldPlanClasses old_classes) const {
  AppChoice choice;
  std::set<std::string> apps = apps_;
  std::int64_t versions = std::ssize(versions_);
  for (const App& app : wanted) {
    const std::int64_t further = further_versions(versions_, app, builds, old_classes);
    const bool has_room = (apps.contains(app.name()) || apps.size() < kMostApps) &&
                          (further <= 0 || std::cmp_less_equal(versions + further, kMostVersions));
    if (deprecated_apps_.contains(app.name())) {
      choice.deprecated.push_back(app.name());
    } else if (has_room) {
      choice.offered.push_back(app);
      apps.insert(app.name());
      versions += further;
    } else {
      choice.without_room.push_back(app.name());
    }
  }
  return choice;
}

std::vector<AppVersion> Catalogue::superseded() const {
  std::vector<AppVersion> found;
  for (const AppVersion& old : versions_) {
    const auto is_later = [&](const AppVersion& other) {
      return other.app == old.app && other.platform == old.platform && other.number > old.number && !other.is_beta;
    };
    if (is_burros(old) && std::ranges::any_of(versions_, is_later)) found.push_back(old);
  }
  return found;
}

std::vector<std::string> Catalogue::warnings() const {
  std::vector<std::string> warnings;
  if (apps_.size() > kMostApps || versions_.size() > kMostVersions) {
    warnings.push_back(
        fmt::format("the database has {} apps and {} versions in service, and BOINC's feeder has room for {} and {}; "
                    "deprecate some",
                    apps_.size(), versions_.size(), kMostApps, kMostVersions));
  }
  if (const std::vector<AppVersion> old = superseded(); !old.empty()) {
    warnings.push_back(fmt::format("hosts still get {} superseded versions, such as {}; run `burro-project upgrade`",
                                   old.size(), old.front().text()));
  }
  return warnings;
}

// Each version that is retired brings the one before it in its plan class back into service.
std::vector<AppVersion> retire_superseded_versions(BoincDatabase& database) {
  std::vector<AppVersion> retired;
  for (;;) {
    std::vector<std::int64_t> ids;
    for (const AppVersion& version : Catalogue{database}.superseded()) {
      ids.push_back(version.id);
      retired.push_back(version);
    }
    if (ids.empty()) return retired;
    database.query(fmt::format("UPDATE app_version SET deprecated = 1 WHERE id IN ({})", fmt::join(ids, ",")));
  }
}

}  // namespace burro::server
