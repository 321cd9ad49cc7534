// What `converge` and `glide` share: both follow each start only until it falls below itself.
#pragma once

#include <map>

#include "kernels/collatz/descent/sift_params.h"
#include "kernels/collatz/runners/sieving_searcher.h"

namespace burro::collatz {

class DescentSearcher : public SievingSearcher {
 public:
  DescentSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

 protected:
  // Its starts are at least kSmallestSiftedStart.
  virtual PendingPiece sift(const Piece& piece, const Bars& bars) = 0;

  // The greatest score in the first `depth` steps of any path, or of a path that falls within `steps` steps.
  [[nodiscard]] virtual int hidden_score(unsigned depth, unsigned steps) const = 0;

  // Chooses the deepest sieve that hides nothing above `most_hidden`, and builds it if it is new. The caller sets the
  // bar and the ceilings.
  DescentParams plan(const Piece& piece, int most_hidden);
  PendingPiece run(const DescentParams& params, Judge judge);

 private:
  struct Sieve {
    ClassPlaces places;
    Lookahead lookahead;
    // The rest is set once a piece needs the sieve.
    std::optional<DescentParams> params;  // that its pieces share
    Buffer classes;
    Buffer tables;
    Buffer cursors;  // kept, because releasing a buffer in use makes some drivers wait for the queue
  };

  PendingPiece launch(const Piece& piece, const Bars& bars) final;
  Sieve& sieve_of(unsigned depth);
  void build(Sieve& sieve, unsigned depth);

  std::map<unsigned, Sieve> sieves_;  // by depth
};

}  // namespace burro::collatz
