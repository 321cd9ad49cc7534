// The units of the goals that search an interval, and keep its records.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/collatz/record_tally.h"

namespace burro::collatz {
namespace {

class IntervalUnit final : public SearchUnit {
 public:
  explicit IntervalUnit(CollatzUnit unit) : unit_{std::move(unit)} {}

  [[nodiscard]] Json canonical() const override { return unit_.canonical(); }
  [[nodiscard]] Needs needs() const override { return needs_of(unit_); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    return {fmt::format("Goal: {}; count: {}; segments: {}", unit_.goal_name(), unit_.count, unit_.segments),
            "Start: " + unit_.start.str(), "Stop:  " + (unit_.start + unit_.count).str()};
  }

  [[nodiscard]] SearchSpec spec() const override {
    return {.goal = unit_.goal,
            .stop = unit_.start + unit_.count,
            .longest_piece = (unit_.count + unit_.segments - 1) / unit_.segments};
  }

  [[nodiscard]] Tuning tuning_for(const Target& target) const override {
    return default_tuning(unit_.goal, target, unit_.count, unit_.segments);
  }

  [[nodiscard]] std::unique_ptr<Tally> make_tally() const override { return std::make_unique<RecordTally>(unit_); }

  // The last starts. A walk's time grows as the square of the bits, and is 64 times shorter if it ends at the fall.
  [[nodiscard]] std::vector<Piece> trial_pieces(const Searcher& searcher) const override {
    const BigInt stop = unit_.start + unit_.count;
    const std::uint64_t bits = std::max(bit_length(stop), 64U);
    const std::uint64_t affordable = (std::uint64_t{1} << (unit_.goal == Goal::kDelay ? 24 : 29)) / (bits * bits);
    const std::uint64_t count = std::min({affordable, unit_.count, searcher.longest_piece()});
    return {{stop - count, count}};
  }

 private:
  CollatzUnit unit_;
};

}  // namespace

std::unique_ptr<SearchUnit> unit_of(const CollatzUnit& unit) { return std::make_unique<IntervalUnit>(unit); }

Needs needs_of(const CollatzUnit& unit) {
  constexpr double kFlopsOfSegment = 1e8;
  constexpr std::uint64_t kCpuTables = 24 << 20;  // the sieves and queues of the CPU engine
  constexpr std::uint64_t kBuffers = 400 << 20;
  constexpr std::uint64_t kRoomForRecords = 4096;
  // A start and its peak have about a digit for each bit of the start.
  const std::uint64_t result = (unit.segments + kRoomForRecords) * (128 + bit_length(unit.start + unit.count));
  return {.flops = flops_per_start(unit.goal, unit.start) * static_cast<double>(unit.count) +
                   kFlopsOfSegment * unit.segments,
          .memory_bytes = kCpuTables + 4 * result,
          .checkpoint_bytes = result,
          .output_bytes = {result},
          .core_seconds = core_seconds_per_start(unit.goal, unit.start) * static_cast<double>(unit.count),
          .gpu_bytes = kBuffers,
          .memory_beside_gpu_bytes = 4 * result};
}

}  // namespace burro::collatz
