// How a BOINC server is doing, as far as Burro's campaigns depend on it.
#pragma once

#include "server/project/report.h"

namespace burro::server {

// A daemon that config.xml has this machine run.
struct Daemon {
  std::string command;
  bool is_running = false;
};

// It is empty unless the folder is a BOINC project. No daemon may call this: it would drop its own lock, since POSIX
// ends a process's locks on a file whenever it closes that file.
std::vector<Daemon> daemons_of(const std::filesystem::path& root);

// In both, a database that cannot be reached gives a warning, and no error.
Health health_of_campaigns(Project& project);
Health health_of_campaigns_and_daemons(Project& project);

}  // namespace burro::server
