#include "kernels/collatz/descent_searcher.h"

#include <algorithm>
#include <utility>

#include "kernels/collatz/twin.h"

namespace burro::collatz {
namespace {

// The x with factor * x = 1 modulo 9.
u32 inverse_modulo_9(u32 factor) {
  u32 inverse = 1;
  while (factor * inverse % 9 != 1) ++inverse;
  return inverse;
}

}  // namespace

PendingPiece DescentSearcher::launch(const Piece& piece, const Bars& bars) {
  return piece.first < int{kSmallestSiftedStart} ? search_on_host(spec_, piece) : sift(piece, bars);
}

DescentSearcher::Sieve& DescentSearcher::sieve_of(unsigned depth) {
  if (!sieves_.contains(depth)) sieves_.emplace(depth, Sieve{{depth, tuning_.lookahead_bits_at(depth)}});
  return sieves_.at(depth);
}

DescentParams DescentSearcher::plan(const Piece& piece, int most_hidden) {
  unsigned depth = tuning_.depth_for(piece.count);
  while (depth > 0 && hidden_score(depth, sieve_of(depth).layout.steps_in_all()) > most_hidden)
    depth = tuning_.shallower(depth);
  Sieve& sieve = sieve_of(depth);
  if (!sieve.is_built) runner_->add_sieve(sieve.layout);
  sieve.is_built = true;

  constexpr u32 kInverseOf3 = 0xaaaaaaab;
  const u32 block_mod_9 = (1U << depth) % 9;
  DescentParams params{.common = params_for(piece, depth),
                       .origin_phase = integer_modulus(piece.first >> depth, 9U),
                       .phase_per_offset = inverse_modulo_9(block_mod_9)};
  params.common.residue_count = sieve.layout.count;
  std::ranges::copy(sieve.layout.lookahead_firsts, std::begin(params.lookahead_firsts));
  for (u64 i = 0; i < 64; ++i) params.counting_pattern |= static_cast<u64>(counts_for_descent(i * block_mod_9)) << i;
  for (u32 inverse = 1; u32 & entry : params.inverse_powers) entry = std::exchange(inverse, inverse * kInverseOf3);
  return params;
}

}  // namespace burro::collatz
