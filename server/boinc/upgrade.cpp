#include "server/boinc/upgrade.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "server/boinc/config_file.h"
#include "server/boinc/daemons.h"
#include "server/boinc/tools.h"
#include "server/sqlite_file.h"
#include "support/log.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

bool has_campaigns_to_migrate(const fs::path& root) {
  const fs::path ledger = root / "campaigns" / Project::kLedgerName;
  return file_exists(ledger) && SqliteFile{ledger, Ledger::kVersion}.version() < Ledger::kVersion;
}

// An earlier Burro cannot open migrated campaigns, so going back needs this copy. It has its name only when it is
// whole.
fs::path copy_campaigns(const fs::path& root) {
  const fs::path campaigns = root / "campaigns";
  const fs::path draft = root / "campaigns-copying";
  const fs::path copy = root / fmt::format("campaigns-before-{:%Y%m%d-%H%M%S}", fmt::gmtime(std::time(nullptr)));
  log::info("Copying the campaigns to {}, before they are migrated", copy.string());
  fs::remove_all(draft);
  std::error_code error;
  fs::copy(campaigns, draft, fs::copy_options::recursive, error);
  if (error) {
    fs::remove_all(draft);
    throw DiskError{"copy", campaigns, error};
  }
  fs::rename(draft, copy);
  return copy;
}

std::int64_t version_number(const Installation& done) { return std::lround(100 * std::stod(done.version)); }

bool is_published(const fs::path& root, const std::vector<PlatformBuild>& builds, const Installation& done) {
  BoincDatabase database = required_database(root);
  const auto has_version = [&](const std::string& app, const PlatformBuild& build) {
    const std::string query = fmt::format(
        "SELECT v.id FROM app_version v JOIN app a ON a.id = v.appid JOIN platform p ON p.id = v.platformid "
        "WHERE a.name = {} AND p.name = {} AND v.version_num = {}",
        database.quoted(app), database.quoted(build.platform), version_number(done));
    return database.number(query) != 0;
  };
  return std::ranges::all_of(done.apps, [&](const std::string& app) {
    return std::ranges::all_of(builds, [&](const PlatformBuild& build) { return has_version(app, build); });
  });
}

// BOINC's scripts end with status 0 even when they fail, so the database must tell.
void publish(const fs::path& root, const std::vector<PlatformBuild>& builds, const Installation& done) {
  std::string output = run_tool(root, {"xadd"});
  output += run_tool(root, {"update_versions", "--noconfirm"});
  if (is_published(root, builds, done) && output.find("Error") == std::string::npos) return;
  if (file_exists(ConfigFile{root}.folder("key_dir", "keys") / "code_sign_private")) {
    throw MachineError{
        fmt::format("version {} is not published; bin/update_versions said: {}", done.version, last_line_of(output))};
  }
  for (const PlatformBuild& build : builds) {
    for (const install::File& file : std::span{build.files}.first(build.files.size() - 1))
      install::put_in_place({kFolderToSign / file.name, file.bytes});
  }
  throw InputError{fmt::format(
      "version {} is not published, since the code-signing key is not here. Where it is, run `sign_executable FILE "
      "code_sign_private > FILE.sig` for each file in {}, put the signatures there, and repeat this command",
      done.version, (root / kFolderToSign).string())};
}

void retire_old_versions(const fs::path& root, Upgrade& upgrade) {
  BoincDatabase database = required_database(root);
  upgrade.retired = retire_superseded_versions(database);
  Installation& done = upgrade.installation;
  std::set<std::string> behind;
  for (const Catalogue catalogue{database}; const AppVersion& version : catalogue.versions()) {
    if (version.app.starts_with("burro_") && std::ranges::count(done.platforms, version.platform) == 0 &&
        version.number < version_number(done))
      behind.insert(version.platform);
  }
  if (behind.empty()) return;
  done.steps.push_back(fmt::format("Repeat this with a --package for each of these, which keep an earlier Burro: {}.",
                                   fmt::join(behind, ", ")));
}

void start_all_daemons(const fs::path& root) {
  log::info("Starting the daemons");
  const std::vector<std::string> dead = start_daemons(root);
  if (dead.empty()) return;
  throw MachineError{fmt::format("these daemons did not start: {}. Their logs are in {}", listed(dead),
                                 (root / ("log_" + short_host_name())).string())};
}

}  // namespace

Upgrade upgrade_project(const fs::path& root, const std::vector<PlatformBuild>& builds) {
  // What can be refused is refused while the project still runs.
  required_database(root);
  require_recent_server(root);
  const fs::path folder = fs::canonical(root);
  const install::XmlFile apps{folder / "project.xml", "boinc"};
  const install::XmlFile classes{folder / "plan_class_spec.xml", "plan_classes"};
  const bool must_migrate = has_campaigns_to_migrate(folder);

  stop_daemons(folder);
  Upgrade upgrade;
  try {
    if (must_migrate) upgrade.copy_of_campaigns = copy_campaigns(folder);
    upgrade.installation = install_into_project(folder, builds, OldPlanClasses::kAreRetired);
  } catch (const std::exception&) {
    log::warning("the daemons are stopped; mend what follows, and repeat this command");
    throw;
  }
  try {
    log::info("Publishing version {} of the apps", upgrade.installation.version);
    publish(folder, builds, upgrade.installation);
    retire_old_versions(folder, upgrade);
  } catch (const std::exception&) {
    start_daemons(folder);
    throw;
  }
  start_all_daemons(folder);
  return upgrade;
}

}  // namespace burro::server
