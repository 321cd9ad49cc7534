#include "cli/burro/commands.h"
#include "support/log.h"
#include "tools/explain/explainer.h"
#include "worker/kinds.h"
#include "worker/run/run.h"
#include "worker/terminal/terminal_host.h"

namespace burro::cli {
namespace {

namespace fs = std::filesystem;

struct RunOptions {
  std::string unit;
  std::string out;
  double checkpoint_seconds = 60;
  double progress_seconds = 10;
  bool avoids_cuda = false;
  std::optional<double> hang_seconds;
  std::uint64_t memory_limit = 0;
  bool fresh = false;
  bool double_check = false;
  bool profile = false;
};

// The default output folder is in the current folder, and is named after the unit.
fs::path default_folder(const fs::path& unit) {
  constexpr std::size_t kLongestName = 240;
  const fs::path folder = unit.stem().string().substr(0, kLongestName);
  std::error_code ignored;
  return fs::is_regular_file(folder, ignored) ? fs::path{folder} += ".out" : folder;
}

// The result is whole without them, and a finished folder may be read-only.
void finish_side_files(const Unit& unit, const fs::path& folder) try {
  update_side_files(folder, unit.side_files(/*is_finished=*/true));
} catch (const DiskError& error) {
  log::warning("{}", error.what());
}

void run_command(const SharedOptions& shared, const RunOptions& options) {
  const fs::path unit_path = options.unit;
  TerminalHost host{options.out.empty() ? default_folder(unit_path) : fs::path{options.out},
                    Seconds{options.checkpoint_seconds}, Seconds{options.progress_seconds}};
  const std::unique_ptr<Unit> unit = load_unit(unit_path, options.fresh ? fs::path{} : host.checkpoint_folder());
  Run run{*unit, unit_path.filename().string(), host, options.fresh ? Run::Reuse::kNothing : Run::Reuse::kAll};
  if (run.result()) {
    log::info("{} is finished already; add --fresh to run it again", host.checkpoint_folder().string());
  } else {
    Target target = shared.target();
    target.memory_limit = options.memory_limit;
    target.profile = options.profile;
    target.replays = !options.avoids_cuda;
    target.double_check = options.double_check;
    if (options.hang_seconds) target.hang_deadline = Seconds{*options.hang_seconds};
    if (target.profile && !target.device) log::warning("--profile needs an OpenCL device, and is ignored");
    if (const std::string advice = run.resumes() ? "" : unit->advice_for(target); !advice.empty())
      log::info("{}", advice);
    run.keep_side_files();
    run.work(target, exit_after_hang);
  }
  if (!run.result()) {
    log::info("The same command{} resumes it", options.fresh ? " without --fresh" : "");
    host.exit_as_signalled();
  }
  finish_side_files(*unit, host.checkpoint_folder());
  print_text("{}", shared.json ? *run.result() : explainer_of(unit->kind()).summarize(parse_result(*run.result())));
}

}  // namespace

void add_run(CommandLine& line) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command = line.add_command("run", "Run a work unit, or resume it",
                                       R"(A unit file is a search, with the goal "delay", "converge", "glide" or
"verify", or a training run:
  {"kind": "collatz", "goal": "delay", "start": "2^71", "count": "1e9"}
  {"kind": "train", "data": {"x": "images.npy", "y": "labels.npy"},
   "net": "16c5z-relu-mp2-10n", "optimizer": "adam", "epochs": 5}
Ctrl-C saves a checkpoint, and the same command resumes from it.

Examples:
  burro run unit.json
  burro run solo_collatz_2369758462291540158831_824633720832 --device nvidia)");
  add_operand(command, "unit", options->unit, "A unit file, or a name solo_collatz_START_COUNT");
  line.add_device_option(command);
  add_option(command, "--out", "DIR", options->out,
             "The folder for the result and checkpoints\n(default: named after the unit)");
  add_option(command, "--checkpoint-every", "SECONDS", options->checkpoint_seconds,
             "Seconds between checkpoints (default: 60)")
      ->check(seconds_check());
  add_option(command, "--progress-every", "SECONDS", options->progress_seconds,
             "Seconds between lines of progress, where there\nis no terminal (default: 10)")
      ->check(seconds_check());
  command.add_flag("--fresh", options->fresh, "Start again, overwriting result and checkpoints");
  line.add_pace_options(command);
  line.add_integers_option(command);
  command.add_flag("--no-graphs", options->avoids_cuda, "Launch through OpenCL, and not as CUDA graphs");
  command.add_flag("--double-check", options->double_check, "Do all work twice, and not only samples of it");
  add_option(command, "--hang-after", "SECONDS", options->hang_seconds,
             "Give up on a device that finishes nothing for so\nlong; 0 is never (default: 120 on a GPU)")
      ->check(seconds_check());
  add_option(command, "--memory-limit", "SIZE", options->memory_limit,
             "The most device memory that training may use,\nas in 512M")
      ->transform(size_in_bytes());
  command.add_flag("--profile", options->profile, "Log the device's time by kernel, or by layer and pass");
  command.callback([&line, options] { run_command(line.shared, *options); });
}

}  // namespace burro::cli
