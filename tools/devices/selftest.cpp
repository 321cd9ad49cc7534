#include "tools/devices/selftest.h"

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/log.h"
#include "tools/devices/benchmarks.h"
#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/train/loop/kernel_trials.h"

namespace burro {
namespace {

using train::Trial;

// The answers are those of programs that walk every start, with no sieve.
std::vector<Trial> search_trials() {
  // `expected` is what lies at `place` in the answer.
  const auto trial_of = [](const Json& unit, const char* place, const Json& expected) -> Trial {
    return {unit.at("goal"), [=](const Target& target) -> std::string {
              const Json found =
                  collatz::answer_of(*collatz::kind().parse(unit, {})->make_job(target)).at(Json::json_pointer{place});
              if (found == expected) return {};
              throw WrongAnswerError{fmt::format("it found {} instead of {}", found.dump(), expected.dump())};
            }};
  };
  const auto trial = [&](const char* goal, const char* count, const Json& expected) {
    return trial_of({{"goal", goal}, {"start", "2369758462291540158831"}, {"count", count}, {"segments", 1}},
                    "/segments/0", expected);
  };
  return {
      trial("delay", "1e7",
            {{"best", {{"start", "2369758462291541080542"}, {"delay", 1250}}}, {"total_delay", "5639167118"}}),
      trial("converge", "1e7",
            {{"best", {{"start", "2369758462291547234395"}, {"peak", "71944950760732064489384162356"}}}}),
      trial("glide", "1e9", {{"best", {{"start", "2369758462292151216999"}, {"glide", 680}}}, {"total_excess", "763"}}),
      trial_of(Json::parse(R"({"goal": "verify", "start": "2^32", "stop": "2^72", "part": 702531325477,
                                   "parts": "2^42", "min_glide": 700, "segments": 1})"),
               "", Json::parse(R"({"glides": [{"start": "274133054632352106267", "glide": 1257}],
                                       "peaks": [{"start": "274133054632352106267",
                                                  "peak": "113298124744388651798242538014293435290632"}],
                                       "segments": [{"total_excess": "2029"}], "total_excess": "2029",
                                       "unresolved": []})"))};
}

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

std::vector<TrialOutcome> self_test(const Target& target, Seconds burn_in, const Watchdog::OnHang& on_hang) {
  Watchdog watchdog{target, on_hang};
  std::vector<Trial> trials = search_trials();
  for (Trial& trial : train::kernel_trials()) trials.push_back(std::move(trial));
  std::vector<Benchmark> loads = benchmarks();
  std::erase_if(loads, [&](const Benchmark& load) { return burn_in == Seconds{} || load.is_large; });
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
