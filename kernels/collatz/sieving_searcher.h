// What the two goals' searchers share, wherever their kernels run.
#pragma once

#include "kernels/collatz/runner.h"

namespace burro::collatz {

std::unique_ptr<Searcher> make_delay_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);
std::unique_ptr<Searcher> make_converge_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

class SievingSearcher : public Searcher {
 public:
  [[nodiscard]] std::uint64_t longest_piece() const final { return longest_piece_for(spec_, tuning_); }
  PendingPiece start(const Piece& piece, const Bars& bars) final;

 protected:
  SievingSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

  virtual PendingPiece launch(const Piece& piece, const Bars& bars) = 0;

  // Fills in all parameters but the bar, the residue count and the queue's capacity.
  [[nodiscard]] PieceParams params_for(const Piece& piece, unsigned depth) const;

  [[noreturn]] void fail_check(const BigInt& start) const;

  const SearchSpec spec_;
  const Tuning tuning_;
  const std::string device_name_;
  const std::unique_ptr<Runner> runner_;
};

}  // namespace burro::collatz
