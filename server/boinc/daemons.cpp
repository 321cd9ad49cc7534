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

std::string program_of(const std::string& command) {
  return std::filesystem::path{command.substr(0, command.find(' '))}.filename().string();
}

std::string lock_name_of(pugi::xml_node daemon, const std::string& command) {
  const std::string output = trimmed(daemon.child_value("output"));
  if (std::string given = trimmed(daemon.child_value("lock_file")); !given.empty()) return given;
  if (!output.empty() && !output.starts_with("/dev/")) return output + ".lock";
  return program_of(command) + ".lock";
}

std::vector<std::string> commands_of_daemons(const std::filesystem::path& root, bool are_running) {
  std::vector<std::string> commands;
  for (const Daemon& daemon : daemons_of(root)) {
    if (daemon.is_running == are_running) commands.push_back(daemon.command);
  }
  return commands;
}

// bin/start and bin/stop refuse to run beside each other, and cron runs the first every few minutes.
void run_start_script(const std::filesystem::path& root, const char* name) {
  const std::string host = short_host_name();
  while (is_locked(root / ("pid_" + host) / ("start.lock." + host))) std::this_thread::sleep_for(Seconds{0.2});
  run_tool(root, {name});
}

}  // namespace

std::string short_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return {name.data(), std::strcspn(name.data(), ".")};
}

std::vector<Daemon> daemons_of(const std::filesystem::path& root, std::string_view program) {
  if (!is_boinc_project(root)) return {};
  const install::XmlFile file{root / "config.xml", "boinc"};
  const std::string host = short_host_name();
  const std::string main_host = trimmed(file.root().child("config").child("host").text().as_string(host.c_str()));
  const std::filesystem::path locks = root / ("pid_" + host);
  std::vector<Daemon> daemons;
  for (const pugi::xml_node daemon : file.root().child("daemons").children("daemon")) {
    const std::string command = trimmed(daemon.child_value("cmd"));
    if (!command.starts_with(program) || daemon.child("disabled").text().as_int() != 0) continue;
    if (trimmed(daemon.child("host").text().as_string(main_host.c_str())) != host) continue;
    const std::string pid_name = trimmed(daemon.child_value("pid_file"));
    daemons.push_back({command, is_locked(locks / lock_name_of(daemon, command)),
                       locks / (pid_name.empty() ? program_of(command) + ".pid" : pid_name)});
  }
  return daemons;
}

void wait_for_daemons_to_stop(const std::filesystem::path& root) {
  constexpr int kLooksPerReport = 150;
  for (int looks = 0;; ++looks) {
    const std::vector<std::string> running = commands_of_daemons(root, true);
    if (running.empty()) return;
    if (!file_exists(root / "stop_daemons")) throw InputError{"the project's daemons are running; run bin/stop first"};
    if (looks % kLooksPerReport == 0) {
      log::info("Waiting for the daemons to stop{}", looks == 0 ? "" : ": " + listed(running));
    }
    std::this_thread::sleep_for(Seconds{0.2});
  }
}

void stop_daemons(const std::filesystem::path& root) {
  run_start_script(root, "stop");
  wait_for_daemons_to_stop(root);
}

std::vector<std::string> start_daemons(const std::filesystem::path& root) {
  run_start_script(root, "start");
  return commands_of_daemons(root, false);
}

}  // namespace burro::server
