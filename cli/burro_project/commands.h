// The subcommands of burro-project. Each file declares one group's options, and prints its answers or throws.
#pragma once

#include "cli/json_answer.h"
#include "cli/program.h"
#include "server/project/project.h"

namespace burro::server {

// Only one subcommand runs, so they share these.
struct Options {
  std::string project = ".";
  std::string subject;  // a campaign's name, a file or a user
  std::vector<std::string> words;
  std::string out;
  bool json = false;
  bool watch = false;
};

struct CommandLine {
  CLI::App app{"Runs Burro campaigns on this machine or on a BOINC server.", "burro-project"};
  Options options;
  std::string group;  // in the help, of the commands that are added next
  int status = 0;

  CLI::App& add(const std::string& name, const std::string& description, const std::string& example,
                const std::function<void()>& work);
  CLI::App& with_subject(CLI::App& command, const std::string& name, const std::string& description);
  CLI::App& with_json(CLI::App& command);

  // Runs one round, or with --watch repeats it for ever. It backs off after an error, which may pass.
  void in_rounds(Seconds pause, const std::function<void(Project&)>& round) const;
  // Prints the campaigns' status. `more` adds to the JSON of the first, and `note` to the text.
  // Returns whether there was a warning.
  bool print_status(Project& project, const std::vector<std::string>& names, const Json& more = Json::object(),
                    const std::string& note = "", const std::vector<std::string>& damage = {}) const;
};

void add_campaign_commands(CommandLine& line);
void add_result_commands(CommandLine& line);
void add_setup_commands(CommandLine& line);
void add_server_commands(CommandLine& line);
void add_volunteer_commands(CommandLine& line);
void add_backup_commands(CommandLine& line);
void add_daemon_scripts(CommandLine& line);

}  // namespace burro::server
