#include <algorithm>

#include "cli/burro/commands.h"
#include "kernels/device/catalog.h"
#include "support/table.h"
#include "tools/devices/selftest.h"
#include "worker/run/target_choice.h"
#include "worker/terminal/terminal_host.h"

namespace burro::cli {
namespace {

using TrialVerdict = TrialOutcome::Verdict;

struct VerdictWords {
  std::string_view key;
  std::string_view sentence;
};

const VerdictWords& words_for(TrialVerdict verdict) {
  static constexpr std::array<VerdictWords, 3> kWords{{
      {"passed", "passes"},
      {"could_not_run", "could not run every test. That shows no fault in the hardware; try a newer driver"},
      {"wrong", "COMPUTES WRONGLY. Undo any overclock, check the cooling and update the driver"},
  }};
  return kWords.at(static_cast<std::size_t>(verdict));
}

std::vector<Target> targets_to_test(const std::string& wanted) {
  const Target chosen = choose_target(wanted);
  if (chosen.is_twin())
    throw InputError{"the twin is what devices are tested against; selftest needs an OpenCL device, or cpu"};
  if (!wanted.empty() || chosen.cpu) return {chosen};
  std::vector<Target> targets;
  for (const DeviceInfo& device : discover_devices().devices) {
    if (device.problem.empty()) targets.push_back({.device = device, .cache_folder = chosen.cache_folder});
  }
  return targets;
}

TrialVerdict selftest_command(const SharedOptions& shared, double minutes) {
  TrialVerdict worst_of_all = TrialVerdict::kPassed;
  Json devices = Json::array();
  for (Target& target : targets_to_test(shared.device)) {
    target.integer_path = shared.integer_path;
    log_target(target);
    TrialVerdict worst = TrialVerdict::kPassed;
    Table table;
    Json tests = Json::array();
    for (const TrialOutcome& outcome : self_test(target, Seconds{60 * minutes}, exit_after_hang)) {
      worst = std::max(worst, outcome.verdict);
      table.rows.push_back({"  " + outcome.name,
                            outcome.problem.empty() ? "passed in " + format_duration(outcome.time) : outcome.problem});
      if (!outcome.remark.empty()) table.rows.back().back() += "; " + outcome.remark;
      tests.push_back({{"name", outcome.name},
                       {"verdict", words_for(outcome.verdict).key},
                       {"problem", problem_or_null(outcome.problem)},
                       {"remark", problem_or_null(outcome.remark)},
                       {"seconds", outcome.time.count()}});
    }
    devices.push_back({{"index", target.device ? Json(target.device->index) : Json{}},
                       {"name", target_name(target)},
                       {"verdict", words_for(worst).key},
                       {"tests", tests}});
    if (!shared.json) {
      print_text("Device {}{}, {}.\n{}", target.device ? fmt::format("{}, ", target.device->index) : "",
                 target_name(target), words_for(worst).sentence, table.text());
    }
    worst_of_all = std::max(worst_of_all, worst);
  }
  if (shared.json) print_answer({{"devices", devices}});
  return worst_of_all;
}

}  // namespace

void add_selftest(CommandLine& line) {
  const auto minutes = std::make_shared<double>(0);
  CLI::App& command =
      line.add_command("selftest", "Test whether each device computes rightly",
                       "The exit status is 1 after a wrong answer, and 3 if a test could not run.\n\nExamples:\n  "
                       "burro selftest\n  burro selftest --device nvidia --minutes 30");
  line.add_device_option(command, "every OpenCL device, else `cpu`", ", or `cpu`");
  add_option(command, "--minutes", "N", *minutes,
             "Then keep each device at full load for so long,\nwith all work done twice")
      ->check(CLI::Range(0.0, 1e6).description(""));
  line.add_integers_option(command);
  command.callback([&line, minutes] {
    const TrialVerdict verdict = selftest_command(line.shared, *minutes);
    if (verdict == TrialVerdict::kCouldNotRun) throw DeviceError{"some tests could not run"};
    line.has_found_fault = verdict == TrialVerdict::kWrong;
  });
}

}  // namespace burro::cli
