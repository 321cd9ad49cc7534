// The command line: options in, exit status out.
#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <system_error>

#include "support/errors.h"
#include "support/log.h"
#include "support/version.h"
#include "worker/cli/commands.h"

namespace burro::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kTrouble = 3;

CLI::Validator seconds_check() {
  return {[](const std::string& text) {
            double seconds = 0;
            const bool valid = CLI::detail::lexical_cast(text, seconds) && seconds >= 0;
            return valid ? "" : "'" + text + "' is not a number of seconds, such as 60 or 0.5";
          },
          ""};
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& description, SharedOptions& shared) {
  CLI::App& command = *app.add_subcommand(name, description);
  command
      .add_option("--device", shared.device,
                  "An index from `burro devices`, part of a name, or\n`host` for the plain C++ twin\n"
                  "(default: the best GPU, else an OpenCL CPU)")
      ->type_name("DEVICE");
  command.add_flag("--json", shared.json, "Print the answer as JSON");
  return command;
}

void add_gentle_flag(CLI::App& command, SharedOptions& shared) {
  command.add_flag("--gentle", shared.gentle, "Use short launches, and idle half of the time");
}

int parse_and_run(int argc, char** argv) {
  CLI::App app{"Burro runs work units on OpenCL devices.\nOne unit gives one result, byte for byte.", "burro"};
  app.set_version_flag("--version", "Burro " + std::string{program_version()});
  app.require_subcommand(0, 1);
  SharedOptions shared;

  RunOptions run_options;
  CLI::App& run = add_command(app, "run", "Run a work unit, or resume it", shared);
  run.add_option("unit", run_options.unit, "A unit file, or a name solo_collatz_START_COUNT")
      ->type_name("")
      ->required();
  run.add_option("--out", run_options.out, "The folder for the result and checkpoints\n(default: named after the unit)")
      ->type_name("DIR");
  run.add_option("--checkpoint-every", run_options.checkpoint_seconds, "Seconds between checkpoints (default: 60)")
      ->type_name("SECONDS")
      ->check(seconds_check());
  run.add_flag("--fresh", run_options.fresh, "Start again, overwriting result and checkpoints");
  add_gentle_flag(run, shared);
  run.add_flag("--profile", run_options.profile, "Log the device's time by kernel at the end");
  run.footer(R"(A unit file looks like this, with the goal "delay" or "converge":
  {"kind": "collatz", "goal": "delay", "start": "2^71", "count": "1e9"}
Ctrl-C saves a checkpoint, and the same command resumes from it.)");
  run.callback([&] { run_command(shared, run_options); });

  add_command(app, "devices", "List the OpenCL devices, and the one chosen", shared).callback([&] {
    devices_command(shared);
  });

  double bench_seconds = 2;
  CLI::App& bench = add_command(app, "bench", "Measure a device's speed", shared);
  bench.add_option("--seconds", bench_seconds, "How long to measure each rate (default: 2)")
      ->type_name("SECONDS")
      ->check(seconds_check());
  add_gentle_flag(bench, shared);
  bench.callback([&] { bench_command(shared, bench_seconds); });

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadInput;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw DiskError{"write", "the answer to stdout", std::generic_category().message(errno)};
  }
  return 0;
}

int fail(const std::exception& error, int status) {
  std::cout.flush();
  log::show_status("");
  std::cerr << "burro: " << error.what() << '\n';
  return status;
}

}  // namespace
}  // namespace burro::cli

int main(int argc, char** argv) try {
  return burro::cli::parse_and_run(argc, argv);
} catch (const burro::InputError& error) {
  return burro::cli::fail(error, burro::cli::kBadInput);
} catch (const std::exception& error) {
  return burro::cli::fail(error, burro::cli::kTrouble);
}
