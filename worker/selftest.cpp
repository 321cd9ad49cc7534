#include "worker/selftest.h"

#include <algorithm>

#include "support/errors.h"
#include "support/log.h"
#include "worker/kind.h"
#include "worker/watchdog.h"

namespace burro {
namespace {

void burn_in_with(const Benchmark& benchmark, Target target, Seconds duration, Watchdog& watchdog) {
  target.double_check = true;
  const std::unique_ptr<Unit> unit = benchmark.make_unit();
  const std::unique_ptr<Job> job = unit->make_job(target);
  // However slow the device, some work must have been checked.
  for (const Stopwatch stopwatch;
       !job->is_finished() && (stopwatch.elapsed() < duration || job->last_checked().fraction == 0);) {
    const std::uint64_t beats = job->progress().beats;
    job->advance(Seconds{0.2});
    if (job->progress().beats != beats) watchdog.expect_launches();
  }
}

TrialOutcome outcome_of(const Trial& trial, const Target& target) {
  log::info("Testing {}", trial.name);
  TrialOutcome outcome{.name = trial.name};
  const Stopwatch stopwatch;
  try {
    outcome.remark = trial.run(target);
  } catch (const DeviceError& error) {
    const bool is_wrong = dynamic_cast<const WrongAnswerError*>(&error) != nullptr;
    outcome.verdict = is_wrong ? TrialOutcome::Verdict::kWrong : TrialOutcome::Verdict::kCouldNotRun;
    outcome.problem = error.what();
  } catch (const TooLargeError& error) {
    outcome.verdict = TrialOutcome::Verdict::kCouldNotRun;
    outcome.problem = error.what();
  }
  outcome.time = stopwatch.elapsed();
  return outcome;
}

}  // namespace

std::vector<TrialOutcome> self_test(const Target& target, Seconds burn_in) {
  Watchdog watchdog{target};
  std::vector<Trial> trials;
  std::vector<Benchmark> loads;
  for (const Kind& kind : kinds()) {
    for (Trial& trial : kind.trials()) trials.push_back(std::move(trial));
    if (burn_in == Seconds{}) continue;
    for (Benchmark& benchmark : kind.benchmarks()) loads.push_back(std::move(benchmark));
  }
  for (const Benchmark& load : loads) {
    trials.push_back({"burn-in with " + load.name, [&](const Target& where) {
                        burn_in_with(load, where, burn_in / loads.size(), watchdog);
                        return std::string{};
                      }});
  }
  std::vector<TrialOutcome> outcomes;
  for (const Trial& trial : trials) {
    watchdog.expect_compiling();
    outcomes.push_back(outcome_of(trial, target));
  }
  return outcomes;
}

}  // namespace burro
