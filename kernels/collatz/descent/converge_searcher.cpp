// The goal `converge`: sift_paths, then finish_paths. The kernels only bound peaks, by their heights (see
// layout.h). The host walks the few starts whose bound could win, so floating point here decides time, never an answer.
#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "kernels/collatz/descent/descent_searcher.h"
#include "kernels/collatz/tables.h"
#include "kernels/collatz/twin.h"

namespace burro::collatz {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kRoundingMargin = 1e-6;  // in bits; far above the error of any logarithm here

double log2_of(const std::optional<BigInt>& value) {
  if (!value) return -kInfinity;
  const unsigned dropped = std::max(bit_length(*value), 64U) - 64;
  return std::log2(static_cast<double>(low_64_bits(*value >> dropped))) + dropped;
}

// Exceeds log2 of the peak. A peak is 3x + 1: twice the value after that step of T.
double peak_bound(double log2_start, int height) {
  return log2_start + 1 + height * bits_per_height() + kRoundingMargin;
}

// What the device is asked to look for in a piece, as log2 of peaks.
struct Thresholds {
  double range_best;
  double segment_best;
  double floor;  // no unreported start reaches it
  int bar;

  Thresholds(const Piece& piece, const Bars& bars)
      : range_best{log2_of(bars.range)}, segment_best{log2_of(bars.segment)} {
    // Among c starts, about c / R rise by a factor of R. So this guess is beaten a hundred times or so.
    constexpr double kGuessMarginBits = 7;
    const double last = log2_of(piece.first + piece.count);
    const double guess = last + std::log2(static_cast<double>(piece.count)) - kGuessMarginBits;
    floor = std::min(range_best, std::max(segment_best, guess));
    const double height = std::floor((floor - peak_bound(last, 0)) / bits_per_height());
    bar = static_cast<int>(std::clamp(height, -1.0, double{1 << 30}));
  }

  // Whether the segment's best so far is certain, once the best reported start is known.
  [[nodiscard]] bool is_settled_by(double best) const { return bar < 0 || segment_best >= floor || best >= floor; }
};

// What finish_paths reports of a start. It looks for a fall only between jumps, and so may pass one.
int greatest_height(BigInt value) {
  std::int64_t height = 0;
  std::int64_t highest = 0;
  for (unsigned step = 0; step < kMaxJumps * kJumpSteps && (step % kJumpSteps != 0 || height >= 0); ++step) {
    const bool is_odd = bit_test(value, 0);
    if (is_odd) value = 3 * value + 1;
    value >>= 1;
    height += (is_odd ? std::int64_t{kOddRise} : 0) - kStepFall;
    highest = std::max(highest, height);
  }
  return static_cast<int>(highest);
}

// A peak lies just below its bound, unless the device passed a fall.
bool fits_hit(const BigInt& start, const std::optional<BigInt>& peak, double bound, int score) {
  constexpr double kUsualSlack = 0.25;
  return score == kUnfinished ||
         (log2_of(peak) <= bound && (log2_of(peak) > bound - kUsualSlack || greatest_height(start) == score));
}

class ConvergeSearcher final : public DescentSearcher {
 public:
  using DescentSearcher::DescentSearcher;

 private:
  [[nodiscard]] int hidden_score(unsigned depth, unsigned steps) const override {
    return std::max(height_of(depth, depth), highest_before_fall(0, steps));
  }

  PendingPiece sift(const Piece& piece, const Bars& bars) override {
    const Thresholds thresholds{piece, bars};
    DescentParams params = plan(piece, thresholds.bar);
    params.common.bar = thresholds.bar;
    std::ranges::fill(params.ceilings, thresholds.bar - kHiddenRise);
    return run(params, [this, piece, thresholds, begin = params.common.begin](const Counters& /*counters*/, auto hits) {
      return judge(piece, thresholds, begin, hits);
    });
  }

  // Walks the reported starts, highest bound first, until none of the rest can be a record or the segment's best.
  std::optional<Findings> judge(const Piece& piece, const Thresholds& thresholds, u64 begin,
                                std::span<const Hit> hits) const {
    std::vector<std::tuple<double, u64, int>> bounds;
    for (const Hit& hit : hits) {
      const u64 offset = hit.offset - begin;
      const bool unfinished = hit.score == kUnfinished;
      bounds.emplace_back(unfinished ? kInfinity : peak_bound(log2_of(piece.first + offset), hit.score), offset,
                          hit.score);
    }
    std::sort(bounds.rbegin(), bounds.rend());

    Findings findings;
    double best = -kInfinity;
    for (const auto& [bound, offset, score] : bounds) {
      if (bound < std::min(thresholds.range_best, std::max(thresholds.segment_best, best))) break;
      const std::optional<BigInt> peak = measure(Goal::kConverge, piece.first + offset, spec_.step_limit);
      if (offset >= piece.count || !fits_hit(piece.first + offset, peak, bound, score))
        fail_check(piece.first + offset);
      if (peak) {
        findings.candidates.push_back({offset, *peak});
      } else {
        findings.unresolved.push_back(offset);
      }
      best = std::max(best, log2_of(peak));
    }
    if (!thresholds.is_settled_by(best)) return std::nullopt;
    return findings;
  }
};

}  // namespace

Method converge_method() {
  return {
      .make_searcher = make_searcher_of<ConvergeSearcher>,
      .search_plainly = walk_interval,
      .tuning = descent_tuning,
      .sift = {{"collatz/cl/descent/interval_classes.cl", "collatz/cl/descent/branch.cl", "collatz/cl/descent/sift.cl"},
               bits_of_descent_sift},
      .whole_paths = {{"collatz/cl/descent/sieve.cl", "collatz/cl/descent/converge_finish.cl"}, bits_of_whole_path},
      .cpu_sift = &Sifts::converge,
      .kernels = {"list_survivors", "fill_lookahead", "sift_paths", "finish_paths"},
      .params_bytes = sizeof(DescentParams),
      .watched_stages = 2};
}

}  // namespace burro::collatz
