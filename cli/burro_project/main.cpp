// The command line of burro-project: options in, exit status out.
#include <csignal>
#include <thread>

#include "cli/burro_project/commands.h"
#include "server/boinc/health.h"
#include "server/boinc/tools.h"
#include "support/version.h"

namespace burro::server {

CLI::App& CommandLine::add(const std::string& name, const std::string& description, const std::string& example,
                           const std::function<void()>& work) {
  CLI::App& command = *app.add_subcommand(name, description)->group(group)->callback(work);
  cli::add_option(command, "--project", "DIR", options.project, "The project's folder (default: this one)");
  command.footer(fmt::format("Example:\n  burro-project {} {}", name, example));
  return command;
}

CLI::App& CommandLine::with_subject(CLI::App& command, const std::string& name, const std::string& description) {
  cli::add_operand(command, name, options.subject, description);
  return command;
}

CLI::App& CommandLine::with_json(CLI::App& command) {
  command.add_flag("--json", options.json, "Print the answer as JSON");
  return command;
}

void CommandLine::in_rounds(Seconds pause, const std::function<void(Project&)>& round) const {
  constexpr Seconds kLongestPause{60};
  log::show_dates();
  Project project{options.project};
  if (!options.watch) return round(project);
  // bin/stop ends a daemon with SIGHUP, which one that was started under nohup would ignore.
  if (is_boinc_project(options.project)) std::signal(SIGHUP, SIG_DFL);
  for (Seconds wait = pause;; std::this_thread::sleep_for(wait)) {
    try {
      round(project);
      wait = pause;
    } catch (const std::exception& error) {
      log::warning("{}", error.what());
      wait = std::min(2 * wait, kLongestPause);
    }
  }
}

bool CommandLine::print_status(Project& project, const std::vector<std::string>& names, const Json& more,
                               const std::string& note, const std::vector<std::string>& damage) const {
  Health health = health_of(project);
  health.warnings.insert(health.warnings.begin(), damage.begin(), damage.end());
  if (options.json) {
    Json answer = status_json(project, names, health);
    if (!more.empty()) answer.at("campaigns").at(0).update(more);
    cli::print_answer(answer);
  } else {
    cli::print_text("{}{}{}", status_text(project, names, health), note.empty() ? "" : "\n", note);
  }
  return !all_warnings(project, names, health).empty();
}

}  // namespace burro::server

int main(int argc, char** argv) {
  return burro::cli::status_of("burro-project", [&] {
    burro::server::CommandLine line;
    line.app.set_version_flag("--version", "Burro " + std::string{burro::program_version()});
    line.app.require_subcommand(0, 1);
    line.app.footer("Example:\n  burro-project local range.json && burro-project report");
    add_campaign_commands(line);
    add_result_commands(line);
    add_server_commands(line);
    add_volunteer_commands(line);
    add_backup_commands(line);
    add_daemon_scripts(line);
    const std::optional<int> early_status = burro::cli::parse_and_call(line.app, argc, argv);
    return early_status.value_or(line.status);
  });
}
