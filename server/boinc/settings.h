// What Burro needs of a project's config.xml.
#pragma once

#include "server/boinc/apps.h"
#include "server/boinc/config_file.h"

namespace burro::server {

// Adds each element under the root of `additions` unless one has the same text in `key`, so the operator's edits stay.
void merge(pugi::xml_node list, const std::string& additions, const char* key);

// Adds the daemons, and the scheduler's settings that the operator has not made. Returns a sentence on each change that
// also affects other apps.
std::vector<std::string> configure(const ConfigFile& config, const std::vector<App>& apps);

// A warning for each of the scheduler's settings that leaves the project open to one bad volunteer.
std::vector<std::string> unsafe_scheduler_settings(const ConfigFile& config);

// A client that finds no work waits ever longer, up to a day, and between legs there is often none. So this warns if
// the folder is a BOINC project that does not call its clients back.
void warn_if_clients_back_off(const std::filesystem::path& root);

struct AuditSettings {
  std::string device = "cpu";
  double share = 0.1;
};

// Those of the project's audit daemon, or the command's defaults.
AuditSettings audit_settings_of(const std::filesystem::path& root);

}  // namespace burro::server
