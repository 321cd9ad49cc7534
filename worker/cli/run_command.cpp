#include <iostream>
#include <nlohmann/json.hpp>

#include "support/log.h"
#include "worker/cli/commands.h"
#include "worker/hosts/terminal_host.h"
#include "worker/run.h"
#include "worker/target_choice.h"

namespace burro::cli {
namespace {

namespace fs = std::filesystem;

// Named after the unit, in the current folder.
fs::path default_folder(const fs::path& unit) {
  constexpr std::size_t kLongestName = 240;
  const fs::path folder = unit.stem().string().substr(0, kLongestName);
  std::error_code ignored;
  return fs::is_regular_file(folder, ignored) ? fs::path{folder} += ".out" : folder;
}

}  // namespace

void run_command(const SharedOptions& shared, const RunOptions& options) {
  const fs::path unit_path = options.unit;
  TerminalHost host{options.out.empty() ? default_folder(unit_path) : fs::path{options.out},
                    Seconds{options.checkpoint_seconds}};
  const std::unique_ptr<Unit> unit = load_unit(unit_path);
  Run run{*unit, unit_path.filename().string(), host, options.fresh ? Run::Reuse::kNothing : Run::Reuse::kAll};
  if (run.result()) {
    log::info("{} is finished already; add --fresh to run it again", host.checkpoint_folder().string());
  } else {
    Target target = choose_target(shared.device);
    target.gentle = shared.gentle;
    target.memory_limit = options.memory_limit;
    target.profile = options.profile;
    if (target.profile && !target.device) log::warning("--profile needs an OpenCL device, and the twin ignores it");
    run.work(target);
  }
  if (!run.result()) {
    log::info("The same command{} resumes it", options.fresh ? " without --fresh" : "");
    host.exit_as_signalled();
  }
  std::cout << (shared.json ? *run.result() : unit->summarize(Json::parse(*run.result())));
}

}  // namespace burro::cli
