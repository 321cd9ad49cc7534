// The goal `glide`: sift_paths, then finish_glides. The sift settles only starts that can neither win nor have an
// excess. Floating point here decides time, and which paths the host walks itself, but never an answer.
#include <algorithm>
#include <climits>
#include <cmath>

#include "kernels/collatz/descent/descent_searcher.h"
#include "kernels/collatz/twin.h"

namespace burro::collatz {
namespace {

// Of a path that falls within so many steps of T. Its odd steps count twice.
int longest_glide(unsigned steps) { return static_cast<int>(steps + std::ceil(steps / std::log2(3))); }

// A glide that a hundred or so of `count` starts beat; -1 if they are too few to tell.
int guess_for(std::uint64_t count) {
  // The share of all starts that count, and that have not fallen after k steps. The law is Lagarias's (1985).
  const auto share = [](double k) { return 4.3 * std::exp2(-0.05004 * k) / (k * std::sqrt(k)); };
  constexpr unsigned kFewestSteps = 8;
  unsigned steps = 0;
  for (unsigned k = kFewestSteps; static_cast<double>(count) * share(k) >= 128; k += 2) steps = k;
  return steps == 0 ? -1 : longest_glide(steps);
}

// The jumps within which every start from `first` on has fallen as soon as 3^c < 2^k. Until it falls, an odd step
// multiplies it by at most 3 + 1 / first, so it is enough that (1 + 1 / (3 first))^c < 2^k / 3^c for each c.
u32 provable_jumps(const BigInt& first) {
  constexpr unsigned kBitsForAll = 24;  // every c up to kMaxJumps * kJumpSteps passes from here on
  if (bit_length(first) > kBitsForAll) return kMaxJumps;
  const double rise = std::log2(3 + 1.001 / static_cast<double>(low_64_bits(first)));
  for (u32 c = 1;; ++c) {
    const double k = std::ceil(c * std::log2(3));
    if (c * rise >= k || k > kMaxJumps * kJumpSteps) return static_cast<u32>(k - 1) / kJumpSteps;
  }
}

int score_of(const std::optional<BigInt>& glide) { return glide ? static_cast<int>(low_64_bits(*glide)) : -1; }

class GlideSearcher final : public DescentSearcher {
 public:
  using DescentSearcher::DescentSearcher;

 private:
  [[nodiscard]] int hidden_score(unsigned /*depth*/, unsigned steps) const override { return longest_glide(steps); }

  PendingPiece sift(const Piece& piece, const Bars& bars) override {
    const int bar = std::min(score_of(bars.range), std::max(score_of(bars.segment), guess_for(piece.count)));
    const int most_hidden = std::min<int>(bar, kLongGlide);
    DescentParams params = plan(piece, most_hidden);
    params.common.bar = bar;
    params.common.max_jumps = std::min(params.common.max_jumps, provable_jumps(piece.first));
    for (int stage = 0; const unsigned jumps : {tuning_.first_jumps, tuning_.second_jumps})
      params.ceilings[stage++] =
          longest_glide(params.common.depth + params.split + jumps * kJumpSteps) <= most_hidden ? INT_MAX : -1;
    const bool needs_best = bar > score_of(bars.segment);
    return run(params, [=, this, begin = params.common.begin](const Counters& counters, auto hits) {
      const Findings findings = judge_exact_scores(piece, begin, total_in(counters), hits,
                                                   [](const Hit& hit) { return std::vector{hit.offset}; });
      const bool has_best =
          !findings.candidates.empty() && std::ranges::max(findings.candidates, {}, &Finding::value).value > bar;
      return has_best || !needs_best ? std::optional{findings} : std::nullopt;
    });
  }
};

}  // namespace

Method glide_method() {
  return {
      .make_searcher = make_searcher_of<GlideSearcher>,
      .search_plainly = walk_interval,
      .tuning = descent_tuning,
      .sift = {{"collatz/cl/descent/interval_classes.cl", "collatz/cl/descent/branch.cl", "collatz/cl/descent/sift.cl"},
               bits_of_descent_sift},
      .whole_paths = {{"collatz/cl/descent/sieve.cl", "collatz/cl/descent/glide_finish.cl"}, bits_of_whole_path},
      .cpu_sift = &Sifts::glide,
      .kernels = {"list_survivors", "fill_lookahead", "sift_paths", "finish_glides"},
      .params_bytes = sizeof(DescentParams)};
}

}  // namespace burro::collatz
