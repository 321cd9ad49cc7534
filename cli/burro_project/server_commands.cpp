#include <fmt/ranges.h>

#include "cli/burro_project/commands.h"
#include "cli/burro_project/setup_commands.h"
#include "server/boinc/daemons.h"
#include "server/boinc/feed.h"
#include "server/boinc/settings.h"
#include "server/boinc/uploads.h"
#include "server/project/backup.h"
#include "support/files.h"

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

Volunteer volunteer_called(Project& project, const std::string& word) {
  const std::vector<Volunteer> found = project.ledger().volunteers().called(trimmed(word));
  if (found.empty())
    throw InputError{fmt::format("no user with the id or the name {} has returned a result", excerpt(word))};
  if (found.size() == 1) return found.front();
  std::vector<std::int64_t> ids;
  for (const Volunteer& one : found) ids.push_back(one.user);
  throw InputError{fmt::format("the users {} are all called {}; give the id", fmt::join(ids, ", "), excerpt(word))};
}

void add_distrust(CommandLine& line) {
  const auto undoes = std::make_shared<bool>();
  CLI::App& command = line.add("distrust", "Do again all that only one user vouched for", "1234", [&line, undoes] {
    Project project{line.options.project};
    const Volunteer volunteer = volunteer_called(project, line.options.subject);
    std::map<std::string, std::int64_t> redone;
    if (*undoes) {
      project.ledger().volunteers().set_distrusted(volunteer.user, false);
    } else {
      redone = project.distrust(volunteer.user);
    }
    if (line.options.json)
      return cli::print_answer(
          {{"user", volunteer.user}, {"name", volunteer.name}, {"trusted", *undoes}, {"redone", redone}});
    cli::print_text("{} (user {}) is {}.\n", volunteer.name, volunteer.user,
                    *undoes ? "trusted again" : "no longer trusted");
    for (const auto& [name, count] : redone) cli::print_text("{}: {} of its units will be done again.\n", name, count);
    if (!*undoes && redone.empty()) cli::print_text("No result rests on them alone.\n");
  });
  line.with_json(line.with_subject(command, "user", "A user's id in BOINC, or their name"));
  command.add_flag("--undo", *undoes, "Trust them again");
}

void restore_backup(const CommandLine& line) {
  wait_for_daemons_to_stop(line.options.project);
  if (const std::optional<std::filesystem::path> aside = restore(line.options.project, line.options.subject))
    log::info("What was replaced is in {}", aside->string());
  Project project{line.options.project};
  try {
    catch_up(project);
  } catch (const MachineError& error) {
    log::warning("{}. The next `feed` will catch up with BOINC", error.what());
  }
  line.print_status(project, project.campaign_names());
}

void add_backup_and_restore(CommandLine& line) {
  CLI::App& saving = line.add("backup", "Copy the ledger, the results and the data", "/backups/monday", [&line] {
    Project project{line.options.project};
    back_up(project, line.options.subject);
    cli::print_text("{}\n", line.options.subject);
  });
  line.with_subject(saving, "folder", "A new folder");
  CLI::App& restoring = line.add("restore", "Put a backup in place, and catch up with what came since",
                                 "/backups/monday", [&line] { restore_backup(line); });
  line.with_json(line.with_subject(restoring, "folder", "A folder that `backup` made"));
}

}  // namespace

void add_server_commands(CommandLine& line) {
  line.group = "On a BOINC server";
  add_setup_commands(line);
  add_feed(line);
  add_audit(line);
  add_distrust(line);
  add_backup_and_restore(line);
}

}  // namespace burro::server
