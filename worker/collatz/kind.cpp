#include "worker/collatz/kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "worker/collatz/job.h"

namespace burro::collatz {
namespace {

class RangeUnit final : public Unit {
 public:
  explicit RangeUnit(CollatzUnit unit) : unit_{std::move(unit)} {}

  [[nodiscard]] Json canonical() const override { return unit_.canonical(); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    return {fmt::format("Goal: {}; count: {}; segments: {}", unit_.goal_name(), unit_.count, unit_.segments),
            "Start: " + unit_.start.str(), "Stop:  " + (unit_.start + unit_.count).str()};
  }

  [[nodiscard]] std::unique_ptr<Job> make_job(const Target& target) const override {
    const Task task = task_for(unit_);
    return std::make_unique<SearchJob>(
        unit_, make_searcher(task, target, default_tuning(task.goal, target, unit_.count, unit_.segments)),
        Pacer{target});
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
      if (!best.is_null()) row("Its delay", fmt::format("{} steps", best.at("delay").get<std::uint64_t>()));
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
  return std::make_unique<RangeUnit>(CollatzUnit::parse(object));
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

}  // namespace

Kind kind() {
  return {.name = CollatzUnit::kKind, .title = "Burro Collatz search", .parse = parse, .benchmarks = benchmarks};
}

}  // namespace burro::collatz
