// The daemons of a BOINC project.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::server {

// A daemon that config.xml has this machine run.
struct Daemon {
  std::string command;
  bool is_running = false;
};

// It is empty unless the folder is a BOINC project. No daemon may call this: it would drop its own lock, since POSIX
// ends a process's locks on a file whenever it closes that file.
std::vector<Daemon> daemons_of(const std::filesystem::path& root);

// BOINC's bin/stop returns while daemons may still be at work. Throws an InputError if nobody has run it.
void wait_for_daemons_to_stop(const std::filesystem::path& root);

}  // namespace burro::server
