// The units of `verify`, which search a part of a range.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/collatz/list_tally.h"

namespace burro::collatz {
namespace {

class PartUnit final : public SearchUnit {
 public:
  explicit PartUnit(VerifyUnit unit) : unit_{std::move(unit)} {}

  [[nodiscard]] Json canonical() const override { return unit_.canonical(); }
  [[nodiscard]] Needs needs() const override { return needs_of(unit_); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    return {fmt::format("Goal: verify; part {} of {}; classes: {}; segments: {}", unit_.part.str(), unit_.parts.str(),
                        unit_.classes().count, unit_.segments),
            "Start: " + unit_.start.str(), "Stop:  " + (unit_.start + unit_.count).str()};
  }

  [[nodiscard]] SearchSpec spec() const override {
    return {.goal = Goal::kVerify,
            .stop = unit_.start + unit_.count,
            .longest_piece = ListTally{unit_}.length(),
            .start = unit_.start,
            .min_glide = unit_.min_glide,
            .min_rise = unit_.min_rise,
            .classes = unit_.classes()};
  }

  [[nodiscard]] Tuning tuning_for(const Target& target) const override {
    return default_tuning(Goal::kVerify, target, low_64_bits(std::min(unit_.count / unit_.parts, BigInt{1} << 63)));
  }

  [[nodiscard]] std::unique_ptr<Tally> make_tally() const override { return std::make_unique<ListTally>(unit_); }

  // Classes from the middle of the range, whose starts the sift settles, and its last, which have long glides.
  [[nodiscard]] std::vector<Piece> trial_pieces(const Searcher& /*searcher*/) const override {
    const std::uint64_t all = unit_.partition().class_count();
    const std::uint64_t count = std::min<std::uint64_t>(all / 2, 6);
    return {{all / 2, count}, {all - count, count, {count / 2}}};
  }

 private:
  VerifyUnit unit_;
};

// As an H200's peak times its time. The three terms are a least-squares fit to 15 parts from all over [2^71, 2^72),
// and are within 2% of each. So the last parts, which are faster, earn less, and a start of a shorter range earns more.
double flops_of(const VerifyUnit& unit) {
  struct Term {
    unsigned steps_up;  // after the depth
    double flops;       // for each start that stays up so long
  };
  constexpr std::array kTerms{Term{0, 12}, Term{35, 450}, Term{185, 45'000}};
  const unsigned depth = unit.partition().depth();
  const CountsByOddSteps classes = unit.partition().counts_in(unit.classes());
  double of_one_block = 0;
  for (const Term& term : kTerms) {
    const std::vector<double> shares = shares_still_up(depth, depth + term.steps_up);
    for (unsigned c = 0; c <= depth; ++c) of_one_block += static_cast<double>(classes[c]) * shares[c] * term.flops;
  }
  constexpr double kOfAnEmptyPart = 1e6;
  return kOfAnEmptyPart + std::ldexp(static_cast<double>(unit.count), -static_cast<int>(depth)) * 5 / 9 * of_one_block;
}

}  // namespace

std::unique_ptr<SearchUnit> unit_of(const VerifyUnit& unit) { return std::make_unique<PartUnit>(unit); }

Needs needs_of(const VerifyUnit& unit) {
  constexpr std::uint64_t kCpuTables = 48 << 20;
  constexpr std::uint64_t kBuffers = 400 << 20;
  const Yield yield = unit.yield();
  const auto listed =
      static_cast<std::uint64_t>(1.5 * (yield.glides(unit.min_glide) + yield.peaks(unit.min_rise))) + 4096;
  const std::uint64_t result = std::uint64_t{64} * unit.segments + listed * (128 + bit_length(unit.start + unit.count));
  constexpr double kFlopsOfCore = 1.1e10;  // by the same measure
  const double flops = flops_of(unit);
  return {.flops = flops,
          .memory_bytes = kCpuTables + 4 * result,
          .checkpoint_bytes = result,
          .output_bytes = {result},
          .core_seconds = flops / kFlopsOfCore,
          .gpu_bytes = kBuffers,
          .memory_beside_gpu_bytes = 4 * result};
}

}  // namespace burro::collatz
