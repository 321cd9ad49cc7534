#include <fmt/ranges.h>

#include "cli/burro_project/commands.h"
#include "server/boinc/daemons.h"
#include "server/boinc/feed.h"
#include "server/project/backup.h"
#include "server/project/damage.h"
#include "server/project/rebuild.h"
#include "support/files.h"

namespace burro::server {
namespace {

// `mend` gets the folder to which it may move what it replaces.
void mend_project(const CommandLine& line, const std::function<void(const std::filesystem::path&)>& mend) {
  wait_for_daemons_to_stop(line.options.project);
  const std::filesystem::path aside = folder_for_replaced(line.options.project);
  mend(aside);
  if (file_exists(aside)) log::info("What was replaced is in {}", aside.string());
  Project project{line.options.project};
  if (const std::vector<std::string> damage = find_damage(project); !damage.empty())
    throw MachineError{
        fmt::format("{}. The rest is mended; `restore` a backup that has this", fmt::join(damage, "; "))};
  try {
    catch_up(project);
  } catch (const MachineError& error) {
    log::warning("{}. The next `feed` will catch up with BOINC", error.what());
  }
  line.print_status(project, project.campaign_names());
}

}  // namespace

void add_backup_commands(CommandLine& line) {
  line.group = "Backups and damage";
  CLI::App& saving =
      line.add("backup", "Check and copy the ledger, the results and the data", "/backups/monday", [&line] {
        Project project{line.options.project};
        back_up(project, line.options.subject);
        cli::print_text("{}\n", line.options.subject);
      });
  line.with_subject(saving, "folder", "A new folder");
  CLI::App& restoring =
      line.add("restore", "Put a backup in place, and catch up with what came since", "/backups/monday", [&line] {
        mend_project(line, [&](const auto& aside) { restore(line.options.project, line.options.subject, aside); });
      });
  line.with_json(line.with_subject(restoring, "folder", "A folder that `backup` made"));
  line.with_json(
      line.add("rebuild", "Make all figures anew from the results, and redo damaged ones", "--json", [&line] {
        mend_project(line, [&](const auto& aside) {
          Project project{line.options.project};
          rebuild(project, aside);
        });
      }));
}

}  // namespace burro::server
