// What the goals' searchers share, wherever their kernels run.
#pragma once

#include "kernels/collatz/runners/runner.h"

namespace burro::collatz {

// For a Method.
template <typename GoalSearcher>
std::unique_ptr<Searcher> make_searcher_of(const SearchSpec& spec, const Target& target, const Tuning& tuning) {
  return std::make_unique<GoalSearcher>(spec, target, tuning);
}

class SievingSearcher : public Searcher {
 public:
  [[nodiscard]] std::uint64_t longest_piece() const override { return longest_interval(); }
  PendingPiece start(const Piece& piece, const Bars& bars) final;

 protected:
  SievingSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

  virtual PendingPiece launch(const Piece& piece, const Bars& bars) = 0;

  [[nodiscard]] u64 longest_interval() const { return std::min(spec_.longest_piece, u64{1} << tuning_.piece_bits); }

  // Places in the queue for a piece that defers far less than one start in 2^share_bits. It is searched again in
  // shorter pieces if that proves wrong.
  [[nodiscard]] u32 queue_places(u64 count, unsigned share_bits) const;

  [[nodiscard]] u32 max_jumps() const { return std::min<u32>(kMaxJumps, spec_.step_limit / (2 * kJumpSteps)); }

  // Fills in all parameters but the bar, the residue count and the queue's capacity.
  [[nodiscard]] PieceParams params_for(const Piece& piece, unsigned depth) const;

  // For hits whose scores are the goal's values. Finishes what the kernels could not, and walks again each reported
  // start that is a record among them. `members_of` gives the offsets of all the starts that a hit stands for.
  [[nodiscard]] Findings judge_exact_scores(const Piece& piece, u64 begin, u64 total, std::span<const Hit> unsorted,
                                            const std::function<std::vector<u64>(const Hit&)>& members_of) const;

  [[noreturn]] void fail_check(const BigInt& start) const;

  const SearchSpec spec_;
  const Tuning tuning_;
  const std::string device_name_;
  const std::unique_ptr<Runner> runner_;
};

}  // namespace burro::collatz
