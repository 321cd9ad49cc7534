// The goal `delay`: fill_windows, sift_delays, then finish_delays.
#include <algorithm>
#include <bit>
#include <future>
#include <map>

#include "kernels/collatz/delay_windows.h"
#include "kernels/collatz/sieving_searcher.h"
#include "kernels/collatz/tables.h"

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
      : SievingSearcher{spec, target, tuning}, deepest_classes_{std::move(deepest)} {}

 private:
  // Builds the sieve if it is new.
  u32 class_count(unsigned depth) {
    u32& count = class_counts_[depth];
    if (count == 0) {
      const bool is_deepest = depth == tuning_.depth_for(spec_.longest_piece);
      std::vector<Residue> classes = is_deepest ? deepest_classes_.get() : merged_classes(depth);
      count = static_cast<u32>(classes.size());
      runner_->add_sieve(depth, std::move(classes));
    }
    return count;
  }

  PendingPiece launch(const Piece& piece, const Bars& bars) override {
    const unsigned depth = tuning_.depth_for(piece.count);
    DelayParams params{.windows = plan_windows(piece, depth, tuning_), .common = params_for(piece, depth)};
    divide_into_blocks(params, piece);
    params.common.residue_count = class_count(depth);
    params.longest_delay = std::min<u32>(spec_.step_limit, kUnknownDelay - 1);
    params.common.bar =
        bars.range ? static_cast<int>(std::min<u64>(low_64_bits(*bars.range), params.longest_delay)) : -1;
    params.run_up = (kJumpSteps - depth % kJumpSteps) % kJumpSteps;
    to_limbs((piece.first - params.common.begin) << params.run_up, params.run_up_origin);
    params.position_shift = static_cast<u32>(std::bit_width(params.common.end >> 16));
    return runner_->run(params, [this, piece, depth, begin = params.common.begin](u64 total, auto hits) {
      return judge_exact_scores(piece, begin, total, hits,
                                [depth](const Hit& hit) { return class_members(hit, depth); });
    });
  }

  std::future<std::vector<Residue>> deepest_classes_;
  std::map<unsigned, u32> class_counts_;  // by depth
};

}  // namespace

std::unique_ptr<Searcher> make_delay_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning) {
  // The deepest sieve is built while the driver starts.
  return std::make_unique<DelaySearcher>(
      spec, target, tuning, std::async(std::launch::async, merged_classes, tuning.depth_for(spec.longest_piece)));
}

}  // namespace burro::collatz
