#include "server/boinc/daemons.h"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <thread>

#include "server/boinc/tools.h"
#include "support/clock.h"
#include "support/log.h"

namespace burro::server {
namespace {

// BOINC's bin/start knows a machine by the first word of its name.
std::string short_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return {name.data(), std::strcspn(name.data(), ".")};
}

// A daemon holds the lock that bin/start took for it. Unlike a process id, a lock cannot be stale.
bool is_locked(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  struct flock lock {};
  lock.l_type = F_WRLCK;
  const bool is_held = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return is_held;
}

std::string lock_name_of(pugi::xml_node daemon, const std::string& command) {
  const std::string output = trimmed(daemon.child_value("output"));
  if (std::string given = trimmed(daemon.child_value("lock_file")); !given.empty()) return given;
  if (!output.empty() && !output.starts_with("/dev/")) return output + ".lock";
  return std::filesystem::path{command.substr(0, command.find(' '))}.filename().string() + ".lock";
}

}  // namespace

std::vector<Daemon> daemons_of(const std::filesystem::path& root) {
  if (!is_boinc_project(root)) return {};
  const install::XmlFile file{root / "config.xml", "boinc"};
  const std::string host = short_host_name();
  const std::string main_host = trimmed(file.root().child("config").child("host").text().as_string(host.c_str()));
  std::vector<Daemon> daemons;
  for (const pugi::xml_node daemon : file.root().child("daemons").children("daemon")) {
    if (daemon.child("disabled").text().as_int() != 0) continue;
    if (trimmed(daemon.child("host").text().as_string(main_host.c_str())) != host) continue;
    const std::string command = trimmed(daemon.child_value("cmd"));
    daemons.push_back({command, is_locked(root / ("pid_" + host) / lock_name_of(daemon, command))});
  }
  return daemons;
}

void wait_for_daemons_to_stop(const std::filesystem::path& root) {
  const auto is_at_work = [](const Daemon& daemon) {
    return daemon.is_running && daemon.command.find("burro_") != std::string::npos;
  };
  for (bool is_first = true; std::ranges::any_of(daemons_of(root), is_at_work); is_first = false) {
    if (!file_exists(root / "stop_daemons")) throw InputError{"the project's daemons are running; run bin/stop first"};
    if (is_first) log::info("Waiting for the daemons to stop");
    std::this_thread::sleep_for(Seconds{0.5});
  }
}

}  // namespace burro::server
