#include "worker/collatz/kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "worker/collatz/check.h"
#include "worker/collatz/explain.h"
#include "worker/collatz/job.h"

namespace burro::collatz {
namespace {

class RunnableSearch final : public Unit {
 public:
  explicit RunnableSearch(CollatzUnit unit) : unit_{std::move(unit)} {}

  [[nodiscard]] Json canonical() const override { return unit_.canonical(); }

  [[nodiscard]] Needs needs() const override { return needs_of(unit_); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    return {fmt::format("Goal: {}; count: {}; segments: {}", unit_.goal_name(), unit_.count, unit_.segments),
            "Start: " + unit_.start.str(), "Stop:  " + (unit_.start + unit_.count).str()};
  }

  [[nodiscard]] Explanation explain() const override { return explain_unit(unit_); }

  [[nodiscard]] std::unique_ptr<Job> make_job(const Target& target) const override {
    return make_search_job(unit_, target);
  }

  [[nodiscard]] std::optional<Json> answer_in(const checkpoint::State& state) const override {
    Tally tally{unit_};
    tally.restore(*state);
    return tally.searched() == unit_.count ? std::optional<Json>{tally.answer()} : std::nullopt;
  }

  [[nodiscard]] std::string summarize(const Json& result) const override {
    std::string text;
    const auto row = [&](std::string_view label, const std::string& value) {
      text += fmt::format("{:<13}{}\n", label, value);
    };
    row("Goal", std::string{unit_.goal_name()});
    row("Range", fmt::format("{} starts from {}", unit_.count, unit_.start.str()));
    const Json& best = result.at("best");
    row("Best start", best.is_null() ? "none" : best.at("start").get<std::string>());
    if (unit_.goal == CollatzUnit::Goal::kDelay) {
      if (!best.is_null()) row("Its delay", fmt::format("{} steps", natural_in(best.at("delay"))));
      row("Total delay", result.at("total_delay").get<std::string>());
    } else if (!best.is_null()) {
      row("Its peak", best.at("peak").get<std::string>());
    }
    row("Records", std::to_string(result.at("records").size()));
    const Json& unresolved = result.at("unresolved");
    row("Unresolved", unresolved.empty() ? "none"
                                         : fmt::format("{}, first {}: still going after {} steps", unresolved.size(),
                                                       unresolved.at(0).get<std::string>(), kStepLimit));
    return text;
  }

 private:
  CollatzUnit unit_;
};

std::unique_ptr<Unit> parse(const Json& object, const Locate& /*locate*/) {
  return std::make_unique<RunnableSearch>(CollatzUnit::parse(object));
}

// Segments as long as those of a real BOINC unit, and of a unit of 2^46 starts.
std::vector<Benchmark> benchmarks() {
  std::vector<Benchmark> all;
  for (const auto& [goal, count] : {std::pair{"delay", "3 * 2^30 * 65536"}, {"converge", "2^38 * 65536"}}) {
    const Json unit{{"goal", goal}, {"start", "2369758462291540158831"}, {"count", count}, {"segments", 65536}};
    all.push_back({goal, [unit] { return parse(unit, {}); }});
  }
  return all;
}

// The answers are those of programs that walk every start, with no sieve.
std::vector<Trial> trials() {
  const auto trial = [](const char* goal, const char* count, const Json& expected) -> Trial {
    const Json unit{{"goal", goal}, {"start", "2369758462291540158831"}, {"count", count}, {"segments", 1}};
    return {goal, [=](const Target& target) -> std::string {
              const std::unique_ptr<Job> job = make_search_job(CollatzUnit::parse(unit), target);
              while (!job->is_finished()) job->advance(Seconds{1});
              const Json found = job->answer().at("segments").at(0);
              if (found == expected) return {};
              throw WrongAnswerError{fmt::format("it found {} instead of {}", found.dump(), expected.dump())};
            }};
  };
  return {trial("delay", "1e7",
                {{"best", {{"start", "2369758462291541080542"}, {"delay", 1250}}}, {"total_delay", "5639167118"}}),
          trial("converge", "1e7",
                {{"best", {{"start", "2369758462291547234395"}, {"peak", "71944950760732064489384162356"}}}})};
}

}  // namespace

double flops_per_start(CollatzUnit::Goal goal, const BigInt& start) {
  // An H200's peak over its rates; a CPU core's figures are within a factor of three. Wider starts take longer walks.
  return goal == CollatzUnit::Goal::kDelay ? 100 + 0.25 * bit_length(start) : 0.8;
}

Needs needs_of(const CollatzUnit& unit) {
  constexpr double kFlopsOfSegment = 1e8;
  constexpr std::uint64_t kBuffers = 400 << 20;
  constexpr std::uint64_t kRoomForRecords = 4096;
  // A start and its peak have about a digit for each bit of the start.
  const std::uint64_t result = (unit.segments + kRoomForRecords) * (128 + bit_length(unit.start + unit.count));
  return {.flops = flops_per_start(unit.goal, unit.start) * static_cast<double>(unit.count) +
                   kFlopsOfSegment * unit.segments,
          .memory_bytes = kBuffers,
          .checkpoint_bytes = result,
          .output_bytes = {result}};
}

Kind kind() {
  return {.name = CollatzUnit::kKind,
          .title = "Burro Collatz search",
          .parse = parse,
          .check = check,
          .audit = audit,
          .explain_result = explain_result,
          .explain_state = explain_state,
          .find_first_difference = find_first_difference,
          .benchmarks = benchmarks,
          .trials = trials};
}

}  // namespace burro::collatz
