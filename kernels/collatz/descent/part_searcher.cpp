// The goal `verify`: list_classes, sift_paths, then finish_part. The host walks each reported start again, so floating
// point here decides time, and which starts it walks, but never an answer.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/collatz/descent/sift_params.h"
#include "kernels/collatz/runners/sieving_searcher.h"
#include "kernels/collatz/tables.h"
#include "kernels/collatz/twin.h"
#include "support/errors.h"

namespace burro::collatz {
namespace {

// No path rises by 2^min_rise without passing this height. A peak is twice the value after its step of T.
int height_bar_for(u32 min_rise) {
  return static_cast<int>(std::min(std::floor((min_rise - 1) / bits_per_height()) - 1, double{1 << 30}));
}

// The greatest height from which no path both passes the bar and falls within so many steps.
int ceiling_for_blind_steps(int bar, unsigned steps) {
  const double lowest = highest_before_fall(0, steps);
  return static_cast<int>(
      std::min<double>(std::floor((bar - lowest) * double{kOddRise} / double{kStepFall}) - 2, bar - kHiddenRise));
}

class PartSearcher final : public SievingSearcher {
 public:
  PartSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning)
      : SievingSearcher{spec, target, tuning} {
    const unsigned depth = partition_.depth();
    const CountsByOddSteps counts = partition_.counts_in(spec.classes);
    // The sieve, its branches and the look-ahead hide no rise of 2^40: a path needs 67 steps to climb so far, and 39
    // more to fall. If it has climbed so far by the sift's first jump, it is still above both ceilings.
    const Lookahead lookahead{std::vector<double>(counts.begin(), counts.end()), depth, split(), kMostStepsAhead,
                              tuning.lookahead_bytes()};
    tables_ = filled_lookahead(*runner_, lookahead);
    tree_ = runner_->upload(partition_.classes_below(), "the tree of classes");
    classes_ = runner_->allocate(most_places() * sizeof(PartClass), "classes", nullptr);
    runner_->reserve_queue(1U << tuning.queue_bits);

    usual_.descent = descent_params(depth, lookahead, tuning.blocks_per_item);
    set_starts(usual_.descent, spec.start, spec.stop - spec.start);
    BigInt scaled = spec.start >> depth;
    for (unsigned c = 0; c <= depth; ++c, scaled *= 3U) to_limbs(scaled, usual_.scaled_origin[c]);
    to_limbs(BigInt{1} << depth, usual_.block_size);
    usual_.descent.common.max_jumps = max_jumps();
    usual_.descent.common.bar = static_cast<int>(spec.min_glide) - 1;
    usual_.height_bar = height_bar_for(spec.min_rise);
    std::ranges::fill(usual_.descent.ceilings, usual_.height_bar - kHiddenRise);
    if (watched_stages(spec, tuning) < 2)
      usual_.descent.ceilings[0] = ceiling_for_blind_steps(usual_.height_bar, tuning.first_jumps * kJumpSteps);

    deferred_shares_ = shares_still_up(depth, depth + split() + tuning.second_jumps * kJumpSteps);
    for (unsigned c = 0; c <= depth; ++c) {
      const int below_ceiling = usual_.descent.ceilings[1] - height_of(depth, c);
      deferred_shares_[c] =
          std::min(1.0, kUnseenFalls * deferred_shares_[c] + std::exp2(-below_ceiling * bits_per_height()));
    }
  }

  [[nodiscard]] u64 longest_piece() const override { return spec_.longest_piece; }

  [[nodiscard]] bool has_room_for(const Piece& piece) const override {
    return piece.count <= most_classes() && queue_for(counts_in(piece)) <= std::exp2(tuning_.queue_bits);
  }

 private:
  // The sift sees a fall only at the end of a jump, and so defers more starts than are still up.
  static constexpr double kUnseenFalls = 1.4;

  // A branch then has up to a span's starts.
  [[nodiscard]] unsigned split() const {
    const unsigned block_bits = bit_length((spec_.stop - spec_.start - 1) >> partition_.depth());
    const auto span_bits = static_cast<unsigned>(std::countr_zero(32 * tuning_.words));
    return std::min(block_bits - span_bits, tuning_.split);
  }

  // A device is tested with some classes from outside its unit.
  [[nodiscard]] u64 most_classes() const {
    return std::clamp<u64>(spec_.classes.count, 64, u64{1} << tuning_.piece_bits);
  }
  [[nodiscard]] u64 most_places() const { return most_classes() + u64{kMaxClassDepth + 1} * tuning_.group_size; }

  [[nodiscard]] CountsByOddSteps counts_in(const Piece& piece) const {
    return partition_.counts_in({low_64_bits(piece.first), piece.count});
  }

  // Half as many places again as the deferred starts are expected to take.
  [[nodiscard]] double queue_for(const CountsByOddSteps& counts) const {
    double classes = 0;
    for (unsigned c = 0; c <= partition_.depth(); ++c) classes += static_cast<double>(counts[c]) * deferred_shares_[c];
    return 1.5 * classes * usual_.descent.most_blocks * 5 / 9;
  }

  PendingPiece launch(const Piece& piece, const Bars& /*bars*/) override {
    if (piece.count > most_classes()) return {.is_ready = [] { return true; }, .collect = [] { return std::nullopt; }};
    const CountsByOddSteps counts = counts_in(piece);
    PartParams params = usual_;
    params.first_rank = low_64_bits(piece.first);
    params.class_count = static_cast<u32>(piece.count);
    set_places(params.descent, {counts, tuning_.group_size});
    params.descent.common.queue_capacity = runner_->queue_capacity(
        static_cast<u32>(std::min(queue_for(counts) + (1 << 16), std::exp2(tuning_.queue_bits))));
    std::ranges::fill(params.segment_firsts, ~0U);
    for (std::size_t i = 0; i < piece.cuts.size(); ++i) params.segment_firsts[i + 1] = static_cast<u32>(piece.cuts[i]);

    using enum Own;
    PieceLaunches launches =
        sift_launches(params.descent, classes_, tables_, {kParams, kJumps, classes_, kQueue, kOutbox});
    launches.params = bytes_of(params);
    launches.preparations = {{Role::kList, piece.count, {kParams, tree_, classes_, kOutbox}}};
    return runner_->run(launches, [this, piece, counts](const Counters& counters, std::span<const Hit> hits) {
      if (!std::ranges::equal(counts, counters.classes_listed) ||
          counters.classes_sifted != piece.count * stretches_of(usual_.descent)) {
        throw WrongAnswerError{
            fmt::format("{} missed some of the {} classes from {}", device_name_, piece.count, piece.first.str())};
      }
      return judge(piece, counters, hits);
    });
  }

  [[nodiscard]] Findings judge(const Piece& piece, const Counters& counters, std::span<const Hit> hits) const {
    Findings findings;
    for (std::size_t i = 0; i <= piece.cuts.size(); ++i)
      findings.segment_totals.push_back(std::bit_cast<u64>(counters.segment_totals[i]));
    const unsigned depth = partition_.depth();
    for (const Hit& hit : hits) {
      const u64 index = hit.offset >> kPartBlockBits;
      if (index >= piece.count) fail_check(spec_.start);
      const BigInt block = (spec_.start >> depth) + hit.offset % (1 << kPartBlockBits);
      const BigInt start = (block << depth) + partition_.residue_of(low_64_bits(piece.first) + index);
      const Listed walked{start, fall_of(start, spec_.step_limit)};
      const bool is_unfinished = hit.score == kUnfinished;
      const bool agrees = is_unfinished || (walked.fall && walked.fall->glide == static_cast<u32>(hit.score));
      if (!agrees || start < spec_.start || start >= spec_.stop || !counts_for_descent(integer_modulus(start, 9U)))
        fail_check(start);
      if (is_unfinished && walked.fall)
        findings.segment_totals[piece.segment_of(index)] += share_of_total(Goal::kVerify, walked.fall->glide);
      if (is_listed(spec_, walked)) findings.listed.push_back(walked);
    }
    std::ranges::sort(findings.listed, {}, &Listed::start);
    const auto twice = std::ranges::adjacent_find(findings.listed);
    if (twice != findings.listed.end()) fail_check(twice->start);
    return findings;
  }

  const Partition& partition_ = Partition::at_depth(class_depth(spec_.stop - spec_.start));
  Buffer tables_;
  Buffer tree_;
  Buffer classes_;                       // of the piece in hand
  PartParams usual_{};                   // what all pieces share
  std::vector<double> deferred_shares_;  // of the starts of a class, by its odd steps
};

// A path that rises further is listed, or is too rare to matter, and the host walks it.
unsigned bits_of_unlisted_path(const SearchSpec& spec, const Tuning& tuning) {
  return bit_length(spec.stop - 1) + std::min({spec.min_rise, 56U, tuning.growth_percent - 100});
}

}  // namespace

Method verify_method() {
  return {.make_searcher = make_searcher_of<PartSearcher>,
          .search_plainly = walk_classes,
          .tuning = part_tuning,
          .sift = {{"collatz/cl/verify/classes.cl", "collatz/cl/descent/branch.cl", "collatz/cl/descent/sift.cl"},
                   bits_of_descent_sift},
          .whole_paths = {{"collatz/cl/descent/sieve.cl", "collatz/cl/descent/glide_finish.cl",
                           "collatz/cl/descent/converge_finish.cl", "collatz/cl/verify/list.cl",
                           "collatz/cl/verify/finish.cl"},
                          bits_of_unlisted_path},
          .cpu_sift = &Sifts::verify,
          .kernels = {"list_classes", "fill_lookahead", "sift_paths", "finish_part"},
          .params_bytes = sizeof(PartParams),
          .watched_stages = 1};
}

}  // namespace burro::collatz
