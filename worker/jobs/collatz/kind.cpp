#include "worker/jobs/collatz/kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "worker/jobs/collatz/check.h"
#include "worker/jobs/collatz/job.h"

namespace burro::collatz {
namespace {

class RunnableSearch final : public Unit {
 public:
  explicit RunnableSearch(CollatzUnit unit) : unit_{std::move(unit)} {}

  [[nodiscard]] const Kind& kind() const override { return collatz::kind(); }
  [[nodiscard]] Json canonical() const override { return unit_.canonical(); }
  [[nodiscard]] Json lineage(Json canonical) const override { return canonical; }
  [[nodiscard]] Needs needs() const override { return needs_of(unit_); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    return {fmt::format("Goal: {}; count: {}; segments: {}", unit_.goal_name(), unit_.count, unit_.segments),
            "Start: " + unit_.start.str(), "Stop:  " + (unit_.start + unit_.count).str()};
  }

  [[nodiscard]] std::unique_ptr<Job> make_job(const Target& target) const override {
    return make_search_job(unit_, target);
  }

  [[nodiscard]] std::optional<Json> answer_in(const checkpoint::State& state) const override {
    Tally tally{unit_};
    tally.restore(*state);
    return tally.searched() == unit_.count ? std::optional<Json>{tally.answer()} : std::nullopt;
  }

 private:
  CollatzUnit unit_;
};

std::unique_ptr<Unit> parse(const Json& object, const Locate& /*locate*/) {
  return std::make_unique<RunnableSearch>(CollatzUnit::parse(object));
}

}  // namespace

double flops_per_start(CollatzUnit::Goal goal, const BigInt& start) {
  // An H200's peak over its rates, to within a third. Wider starts take longer walks. Campaigns size their units by
  // this, so another figure would make the same file describe another campaign.
  return goal == CollatzUnit::Goal::kDelay ? 100 + 0.25 * bit_length(start) : 0.8;
}

double core_seconds_per_start(CollatzUnit::Goal goal, const BigInt& start) {
  return goal == CollatzUnit::Goal::kDelay ? 5.6e-9 + 1.9e-11 * bit_length(start) : 1.16e-10;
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
          .output_bytes = {result},
          .core_seconds = core_seconds_per_start(unit.goal, unit.start) * static_cast<double>(unit.count),
          .gpu_bytes = kBuffers};
}

const Kind& kind() {
  static const Kind search{CollatzUnit::kKind, "Burro Collatz search", parse, {}, {check, make_audit}};
  return search;
}

}  // namespace burro::collatz
