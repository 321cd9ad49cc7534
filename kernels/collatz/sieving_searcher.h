// What the goals' searchers share, wherever their kernels run.
#pragma once

#include "kernels/collatz/runner.h"

namespace burro::collatz {

std::unique_ptr<Searcher> make_delay_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);
std::unique_ptr<Searcher> make_converge_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);
std::unique_ptr<Searcher> make_glide_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

class SievingSearcher : public Searcher {
 public:
  [[nodiscard]] std::uint64_t longest_piece() const final { return longest_piece_for(spec_, tuning_); }
  PendingPiece start(const Piece& piece, const Bars& bars) final;

 protected:
  SievingSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

  virtual PendingPiece launch(const Piece& piece, const Bars& bars) = 0;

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
