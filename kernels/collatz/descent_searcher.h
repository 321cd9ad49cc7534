// What `converge` and `glide` share: both follow each start only until it falls below itself.
#pragma once

#include <map>

#include "kernels/collatz/sieving_searcher.h"

namespace burro::collatz {

class DescentSearcher : public SievingSearcher {
 protected:
  using SievingSearcher::SievingSearcher;

  // Its starts are at least kSmallestSiftedStart.
  virtual PendingPiece sift(const Piece& piece, const Bars& bars) = 0;

  // The greatest score in the first `depth` steps of any path, or of a path that falls within `steps` steps.
  [[nodiscard]] virtual int hidden_score(unsigned depth, unsigned steps) const = 0;

  // Chooses the deepest sieve that hides nothing above `most_hidden`, and builds it if it is new. The caller sets the
  // bar and the ceilings.
  DescentParams plan(const Piece& piece, int most_hidden);

 private:
  struct Sieve {
    DescentSieve layout;
    bool is_built = false;
  };

  PendingPiece launch(const Piece& piece, const Bars& bars) final;
  Sieve& sieve_of(unsigned depth);

  std::map<unsigned, Sieve> sieves_;  // by depth
};

}  // namespace burro::collatz
