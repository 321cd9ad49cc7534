#include "cli/burro_project/commands.h"
#include "server/boinc/feed.h"
#include "server/boinc/settings.h"
#include "server/project/audit.h"

namespace burro::server {
namespace {

constexpr Seconds kPauseOfDaemon{5};

void add_feed(CommandLine& line) {
  const auto jobs = std::make_shared<std::int64_t>(200);
  CLI::App& feeding = line.add("feed", "Make jobs for the running campaigns", "--jobs 1000", [&line, jobs] {
    const Seconds time_to_cancel = line.options.watch ? Seconds{2} : Seconds::max();
    line.in_rounds(kPauseOfDaemon, [&](Project& project) { feed(project, *jobs, time_to_cancel); });
  });
  cli::add_option(feeding, "--jobs", "N", *jobs,
                  "How many unsent ones a campaign of the highest\npriority keeps (default: 200)")
      ->check(CLI::Range(0, 1'000'000).description(""));
  feeding.add_flag("--watch", line.options.watch, "Keep doing so");
}

void add_audit(CommandLine& line) {
  const auto settings = std::make_shared<AuditSettings>();
  CLI::App& audit = line.add("audit", "Search parts of volunteers' results again", "--share 0.25", [&line, settings] {
    line.in_rounds(kPauseOfDaemon,
                   [&](Project& project) { audit_waiting_results(project, settings->device, settings->share); });
  });
  cli::add_option(audit, "--share", "SHARE", settings->share, "Of the time that it may be at work (default: 0.1)")
      ->check(CLI::Range(0.001, 1.0).description(""));
  cli::add_option(audit, "--device", "DEVICE", settings->device, "As for `burro run` (default: cpu, with every core)");
  audit.add_flag("--watch", line.options.watch, "Keep doing so");
}

}  // namespace

void add_server_commands(CommandLine& line) {
  line.group = "On a BOINC server";
  add_setup_commands(line);
  add_feed(line);
  add_audit(line);
}

}  // namespace burro::server
