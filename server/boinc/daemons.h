// The daemons of a BOINC project.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace burro::server {

// A daemon that config.xml has this machine run.
struct Daemon {
  std::string command;
  bool is_running = false;
  std::filesystem::path pid_file;  // written when it starts
};

// Those whose command begins with `program`. It is empty unless the folder is a BOINC project. No daemon may ask about
// itself: it would drop its own lock, since POSIX ends a process's locks on a file whenever it closes that file.
std::vector<Daemon> daemons_of(const std::filesystem::path& root, std::string_view program = "");

// BOINC's bin/stop returns while daemons may still be at work. Throws an InputError if nobody has run it.
void wait_for_daemons_to_stop(const std::filesystem::path& root);

// Both return once it is so. The second gives the commands of the daemons that failed to start.
void stop_daemons(const std::filesystem::path& root);
std::vector<std::string> start_daemons(const std::filesystem::path& root);

// BOINC names a machine's folders of logs and locks by the first word of its name.
std::string short_host_name();

}  // namespace burro::server
