// The goal `delay`: fill_windows, sift_delays, then finish_delays.
#include <algorithm>
#include <bit>
#include <future>
#include <map>

#include "kernels/collatz/delay/windows.h"
#include "kernels/collatz/runners/sieving_searcher.h"
#include "kernels/collatz/tables.h"
#include "kernels/collatz/twin.h"

namespace burro::collatz {
namespace {

// Only starts of 2^depth and above merge by residue: a smaller one may reach 1 within the sieve's steps.
void divide_into_blocks(DelayParams& delay_params, const Piece& piece) {
  const PieceParams& params = delay_params.common;
  const u64 first_block = params.begin == 0 && piece.first >> params.depth != 0 ? 0 : 1;
  const u64 blocks_begin = std::min(first_block << params.depth, params.end);
  const u64 block_count = (params.end - blocks_begin) >> params.depth;
  delay_params.first_block = static_cast<u32>(first_block);
  delay_params.block_count = static_cast<u32>(block_count);
  delay_params.head_count = static_cast<u32>(blocks_begin - params.begin);
  delay_params.tail_count = static_cast<u32>(params.end - blocks_begin - (block_count << params.depth));
}

// The offsets from the origin of all the starts that a hit stands for.
std::vector<u64> class_members(const Hit& hit, unsigned depth) {
  std::vector<u64> members;
  const u64 block = hit.offset >> depth << depth;
  const Residue leader = walk_residue(static_cast<u32>(hit.offset - block), depth);
  for (u32 offset = leader.offset; members.size() < hit.weight && offset >> depth == 0; ++offset) {
    const Residue other = walk_residue(offset, depth);
    if (other.value == leader.value && other.odd_steps == leader.odd_steps) members.push_back(block + offset);
  }
  return members;
}

class DelaySearcher final : public SievingSearcher {
 public:
  DelaySearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning,
                std::future<std::vector<Residue>> deepest)
      : SievingSearcher{spec, target, tuning},
        deepest_classes_{std::move(deepest)},
        small_delays_{runner_->upload(small_delays(), "the delays of small values")},
        window_delays_{
            runner_->allocate(most_window_entries(longest_interval(), tuning) * sizeof(u16), "windows", nullptr)} {
    runner_->reserve_queue(queue_places(longest_interval(), kDeferredShareBits));
  }

 private:
  static constexpr unsigned kDeferredShareBits = 4;

  struct Sieve {
    Buffer classes;
    u32 count = 0;
  };

  // Builds it if it is new.
  const Sieve& sieve_of(unsigned depth) {
    Sieve& sieve = sieves_[depth];
    if (sieve.count == 0) {
      const bool is_deepest = depth == tuning_.depth_for(spec_.longest_piece);
      const std::vector<Residue> classes = is_deepest ? deepest_classes_.get() : merged_classes(depth);
      sieve = {runner_->upload(classes, "the sieve"), static_cast<u32>(classes.size())};
    }
    return sieve;
  }

  [[nodiscard]] PieceLaunches launches_for(const DelayParams& params, const Sieve& sieve) const {
    using enum Own;
    const u64 stretches = (params.block_count + tuning_.blocks_per_item - 1) / tuning_.blocks_per_item;
    const u64 items = runner_->in_whole_groups(params.head_count) + runner_->in_whole_groups(params.tail_count) +
                      stretches * runner_->in_whole_groups(sieve.count);
    PieceLaunches launches{
        .params = bytes_of(params),
        .sift = {Role::kSift, items, {kParams, kJumps, sieve.classes, window_delays_, kQueue, kOutbox}},
        .most_starts_of_item = std::clamp(params.block_count, 1U, tuning_.blocks_per_item),
        .finish = {Role::kFinish,
                   params.common.queue_capacity,
                   {kParams, kJumps, small_delays_, window_delays_, kQueue, kOutbox},
                   Launch::Order::kStrided}};
    for (u32 stage = kStages; stage-- > 0;) {
      const u32 entries = params.windows.stage_firsts[stage + 1] - params.windows.stage_firsts[stage];
      launches.preparations.push_back(
          {Role::kFill, entries, {stage, kParams, kJumps, small_delays_, window_delays_}, Launch::Order::kStrided});
    }
    return launches;
  }

  PendingPiece launch(const Piece& piece, const Bars& bars) override {
    const unsigned depth = tuning_.depth_for(piece.count);
    DelayParams params{.windows = plan_windows(piece, depth, tuning_), .common = params_for(piece, depth)};
    divide_into_blocks(params, piece);
    const Sieve& sieve = sieve_of(depth);
    params.common.residue_count = sieve.count;
    params.common.queue_capacity = runner_->queue_capacity(queue_places(piece.count, kDeferredShareBits));
    params.longest_delay = std::min<u32>(spec_.step_limit, kUnknownDelay - 1);
    params.common.bar =
        bars.range ? static_cast<int>(std::min<u64>(low_64_bits(*bars.range), params.longest_delay)) : -1;
    params.run_up = (kJumpSteps - depth % kJumpSteps) % kJumpSteps;
    to_limbs((piece.first - params.common.begin) << params.run_up, params.run_up_origin);
    params.position_shift = static_cast<u32>(std::bit_width(params.common.end >> 16));
    return runner_->run(launches_for(params, sieve),
                        [this, piece, depth, begin = params.common.begin](const Counters& counters, auto hits) {
                          return judge_exact_scores(piece, begin, total_in(counters), hits,
                                                    [depth](const Hit& hit) { return class_members(hit, depth); });
                        });
  }

  std::future<std::vector<Residue>> deepest_classes_;
  const Buffer small_delays_;
  const Buffer window_delays_;
  std::map<unsigned, Sieve> sieves_;  // by depth
};

std::unique_ptr<Searcher> make_delay_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning) {
  // The deepest sieve is built while the driver starts.
  return std::make_unique<DelaySearcher>(
      spec, target, tuning, std::async(std::launch::async, merged_classes, tuning.depth_for(spec.longest_piece)));
}

// The sift keeps the low bits that its jumps and a window's place need or, if that is less, whole values.
unsigned bits_of_delay_sift(const SearchSpec& spec, const Tuning& tuning) {
  constexpr unsigned kHeadroom = 16;  // few paths rise further, and the sieve's steps cannot
  static_assert(power_of_three(kMaxDelayDepth) < u64{1} << (kMaxDelayDepth + kHeadroom));
  return std::clamp(bit_length(spec.stop) + kHeadroom, 96U, tuning.second_jumps * kJumpSteps + 64);
}

}  // namespace

Method delay_method() {
  return {.make_searcher = make_delay_searcher,
          .search_plainly = walk_interval,
          .tuning = delay_tuning,
          .sift = {{"collatz/cl/delay/score.cl", "collatz/cl/delay/walk.cl", "collatz/cl/delay/sift.cl"},
                   bits_of_delay_sift},
          .whole_paths = {{"collatz/cl/delay/score.cl", "collatz/cl/delay/finish.cl"}, bits_of_whole_path},
          .cpu_sift = &Sifts::delay,
          .kernels = {"", "fill_windows", "sift_delays", "finish_delays"},
          .params_bytes = sizeof(DelayParams)};
}

}  // namespace burro::collatz
