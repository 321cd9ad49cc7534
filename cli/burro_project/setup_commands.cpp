#include "cli/burro_project/setup_commands.h"

#include <fmt/ranges.h>

#include "server/boinc/install.h"

namespace burro::server {
namespace {

void add_install(CommandLine& line) {
  CLI::App& install = line.add("install", "Set the apps, templates and daemons up", "~/projects/NAME", [&line] {
    const Options& options = line.options;
    const Installation done = install_into_project(options.subject.empty() ? options.project : options.subject,
                                                   {options.words.begin(), options.words.end()});
    if (options.json)
      return cli::print_answer(
          {{"apps", done.apps}, {"platforms", done.platforms}, {"version", done.version}, {"steps", done.steps}});
    cli::print_text("Version {} of the apps is in place, for {}. What remains, in the project's folder:\n",
                    done.version, fmt::join(done.platforms, ", "));
    for (int number = 0; const std::string& step : done.steps) cli::print_text("  {}. {}\n", ++number, step);
  });
  line.with_json(install).add_option("folder", line.options.subject, "The project's folder")->type_name("");
  cli::add_option(install, "--package", "FILE", line.options.words,
                  "Also offer this archive from `./dev package TARGET`;\nrepeat it for each platform")
      ->allow_extra_args(false);
}

}  // namespace

void add_setup_commands(CommandLine& line) { add_install(line); }

}  // namespace burro::server
