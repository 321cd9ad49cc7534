// The command line: options in, exit status out.
#include "cli/burro/commands.h"
#include "support/choices.h"
#include "support/text.h"
#include "support/version.h"
#include "worker/run/target_choice.h"

namespace burro::cli {

CLI::App& CommandLine::add_command(const std::string& name, const std::string& description,
                                   const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.add_flag("--json", shared.json, "Print the answer as JSON");
  command.footer(examples);
  return command;
}

void CommandLine::add_device_option(CLI::App& command, const std::string& preset, const std::string& others) {
  add_option(command, "--device", "DEVICE", shared.device,
             fmt::format("An index from `burro devices`, or part of a name{}\n(default: {})", others, preset));
}

void CommandLine::add_integers_option(CLI::App& command) {
  const auto choose = [this](const std::string& typed) {
    shared.integer_path = static_cast<IntegerPath>(
        choice_among("integer path", lower_case(typed), {kIntegerPathNames.begin(), kIntegerPathNames.end()}));
  };
  command
      .add_option_function<std::string>(
          "--integers", choose,
          "How bytes are multiplied: wgmma, mma, dp4a, amd,\nintel, amx, vnni or portable (default: the fastest)")
      ->type_name("PATH");
}

void CommandLine::add_pace_options(CLI::App& command) {
  command.add_flag("--gentle", shared.gentle, "Use short launches, and idle half of the time");
  const auto take_percent = [this](const std::string& typed) {
    double percent = 0;
    const bool is_fit =
        CLI::detail::lexical_cast(without_percent_sign(typed), percent) && percent >= 1 && percent <= 100;
    if (!is_fit) throw InputError{"--gpu-share takes a percentage from 1 to 100, and not " + excerpt(typed)};
    shared.gpu_percent = percent;
  };
  command.add_option_function<std::string>("--gpu-share", take_percent, "The most of the time for which a GPU works")
      ->type_name("PERCENT");
  add_option(command, "--threads", "N", shared.threads, "Use the CPU engine, with so many threads")
      ->check(CLI::Range(1U, cpu::kMostThreads).description(""));
}

Target SharedOptions::target() const {
  Target chosen = choose_target(device.empty() && threads ? "cpu" : device);
  if (threads && chosen.cpu) chosen.cpu->threads = *threads;
  if (threads && !chosen.cpu) log::warning("--threads is for the CPU engine, and is ignored");
  if (gpu_percent && chosen.device) chosen.time_share = *gpu_percent / 100;
  if (gpu_percent && !chosen.device) log::warning("--gpu-share needs an OpenCL device, and is ignored");
  chosen.gentle = gentle;
  chosen.integer_path = integer_path;
  return chosen;
}

namespace {

int parse_and_run(int argc, char** argv) {
  CommandLine line{
      .app = CLI::App{"Burro runs work units on GPUs and CPUs.\nOne unit gives one result, byte for byte.", "burro"}};
  line.app.allow_windows_style_options(false);  // or "/data" would be an option there
  line.app.set_version_flag("--version", "Burro " + std::string{program_version()});
  line.app.require_subcommand(0, 1);
  line.app.footer(
      "`burro COMMAND --help` says more. Examples:\n  burro devices\n  burro run unit.json --out out\n  burro show "
      "out");
  for (const auto add : {add_run, add_import, add_predict, add_generate, add_export, add_serve, add_show, add_compare,
                         add_check, add_devices, add_bench, add_selftest, add_memtest, add_install, add_boinc}) {
    add(line);
  }
  run_if_boinc_task(line.app, {argv + 1, argv + argc});
  const std::optional<int> early_status = parse_and_call(line.app, argc, argv);
  return early_status.value_or(line.has_found_fault ? kFaultFoundStatus : 0);
}

}  // namespace
}  // namespace burro::cli

int main(int argc, char** argv) {
  return burro::cli::status_of("burro", [&] { return burro::cli::parse_and_run(argc, argv); });
}
