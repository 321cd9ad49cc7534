// The command line: options in, exit status out.
#include <CLI/CLI.hpp>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "support/version.h"
#include "worker/boinc/task.h"
#include "worker/check.h"
#include "worker/cli/commands.h"
#include "worker/cli/program.h"
#include "worker/hosts/boinc_host.h"

namespace burro::cli {
namespace {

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

// Arguments come from the work unit, from app_info.xml and from the client. None of them may fail the task.
boinc::Arguments parse_task_arguments(std::vector<std::string> words) {
  boinc::Arguments arguments;
  CLI::App parser;
  parser.allow_extras()->set_help_flag();
  const auto add_number = [&](const std::string& name, auto take) {
    const auto check = [&arguments, name, take](const std::string& text) {
      constexpr double kLargest = 1e9;
      double number = 0;
      if (!text.empty() && CLI::detail::lexical_cast(text, number) && number >= 0 && number <= kLargest) {
        take(number);
      } else {
        arguments.ignored.push_back(trimmed(name + " " + text));
      }
    };
    parser.add_option_function<std::string>(name, check)->expected(0, 1)->take_last();
  };
  add_number("--device", [&](double number) { arguments.device_number = static_cast<unsigned>(number); });
  add_number("--nthreads", [&](double number) { arguments.threads = static_cast<unsigned>(number); });
  add_number("--checkpoint-every", [&](double number) { arguments.checkpoint_interval = Seconds{number}; });

  std::erase(words, "--");                   // it would hide the client's own arguments, which come last
  std::reverse(words.begin(), words.end());  // as CLI11 takes them
  parser.parse(words);
  for (const std::string& word : parser.remaining()) {
    // Without its dashes it can be named in an XML comment.
    if (word == "--gentle" || word == "gentle") {
      arguments.gentle = true;
    } else {
      arguments.ignored.push_back(word);
    }
  }
  return arguments;
}

// The client starts us in a folder that holds the init data, with any words at all. A person there may want something
// else, and says so with a subcommand or a question.
void run_if_boinc_task(const CLI::App& app, std::vector<std::string> words) {
  const bool is_named = !words.empty() && words.front() == "boinc";
  if (is_named) words.erase(words.begin());
  const std::string first = words.empty() ? "" : words.front();
  const bool is_question = words.size() == 1 && (first == "--help" || first == "-h" || first == "--version");
  const auto is_first = [&](const CLI::App* command) { return command->check_name(first); };
  const bool is_implied = file_exists(BoincHost::kInitDataName) && app.get_subcommands(is_first).empty();
  if (((is_named || is_implied) && !is_question) || BoincHost::is_started_by_client()) {
    boinc::run_task(parse_task_arguments(std::move(words)));
  }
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
  run.add_option("--memory-limit", run_options.memory_limit, "The most device memory that training may use, as in 512M")
      ->transform(size_in_bytes())
      ->type_name("SIZE");
  run.add_flag("--profile", run_options.profile, "Log the device's time by kernel, or by layer and pass");
  run.footer(R"(A unit file is a search, with the goal "delay" or "converge", or a training run:
  {"kind": "collatz", "goal": "delay", "start": "2^71", "count": "1e9"}
  {"kind": "train", "data": {"x": "images.npy", "y": "labels.npy"},
   "net": "16c5z-relu-mp2-10n", "optimizer": "adam", "epochs": 5}
Ctrl-C saves a checkpoint, and the same command resumes from it.)");
  run.callback([&] { run_command(shared, run_options); });

  add_command(app, "devices", "List the OpenCL devices, and the one chosen", shared).callback([&] {
    devices_command(shared);
  });

  BenchOptions bench_options;
  CLI::App& bench = add_command(app, "bench", "Measure a device's speed", shared);
  bench.add_option("names", bench_options.names, "Only these of delay, converge, mlp, lenet, vgg and gemm")
      ->type_name("");
  bench.add_flag("--tune", bench_options.tune,
                 "First find the fastest tilings for training on this\ndevice, and remember them. No result changes.");
  bench.add_option("--seconds", bench_options.seconds, "How long to measure each rate (default: 2)")
      ->type_name("SECONDS")
      ->check(seconds_check());
  add_gentle_flag(bench, shared);
  bench.callback([&] { bench_command(shared, bench_options); });

  int status = 0;
  CheckOptions check_options;
  CLI::App& check = add_command(app, "check", "Check a result, as a project's validator does", shared);
  check.add_option("result", check_options.result, "A result.json, which may be gzipped, or its folder")
      ->type_name("")
      ->required();
  check.add_option("--audit", check_options.audits, "Also search so many random segments again")
      ->type_name("N")
      ->check(CLI::Range(0, 1 << 30).description(""));
  check.footer("The exit status is 1 if the result is wrong.");
  check.callback([&] { status = check_command(shared, check_options) ? 0 : kCheckFailedStatus; });

  std::string project_folder;
  CLI::App& install = *app.add_subcommand("install", "Set Burro up in a BOINC client's project folder");
  install.add_option("folder", project_folder, "Such as /var/lib/boinc-client/projects/NAME")
      ->type_name("")
      ->required();
  install.add_flag("--json", shared.json, "Print the answer as JSON");
  install.callback([&] { install_command(shared, project_folder); });

  app.add_subcommand("boinc", "Run as a BOINC task, as the client does")
      ->footer(R"(Runs unit.json of the current folder, and logs to stderr.txt.
  --device N                  The GPU's number, if init_data.xml gives none
  --nthreads N                The cores of a CPU task
  --gentle                    Use short launches, and idle half of the time
  --checkpoint-every SECONDS  Checkpoint more often than BOINC asks
Any other argument is logged and ignored.)");
  run_if_boinc_task(app, {argv + 1, argv + argc});

  const std::optional<int> early_status = parse_and_call(app, argc, argv);
  return early_status.value_or(status);
}

}  // namespace
}  // namespace burro::cli

int main(int argc, char** argv) {
  return burro::cli::status_of("burro", [&] { return burro::cli::parse_and_run(argc, argv); });
}
