#include "kernels/collatz/descent/descent_searcher.h"

#include <algorithm>
#include <numeric>

#include "kernels/collatz/tables.h"

namespace burro::collatz {
namespace {

constexpr unsigned kDescentShareBits = 11;  // see queue_places()

}  // namespace

DescentSearcher::DescentSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning)
    : SievingSearcher{spec, target, tuning} {
  runner_->reserve_queue(queue_places(longest_interval(), kDescentShareBits));
}

PendingPiece DescentSearcher::launch(const Piece& piece, const Bars& bars) {
  return piece.first < int{kSmallestSiftedStart} ? search_on_host(spec_, piece) : sift(piece, bars);
}

DescentSearcher::Sieve& DescentSearcher::sieve_of(unsigned depth) {
  if (sieves_.contains(depth)) return sieves_.at(depth);
  constexpr u64 kBytesForResidue = 6;  // of the look-ahead of a sieve that only short pieces use
  const std::vector<u64> counts = survivor_counts(depth);
  const bool is_deepest = depth == tuning_.max_depth;
  const u64 usual_bytes = kBytesForResidue * std::accumulate(counts.begin(), counts.end(), u64{0});
  const Lookahead lookahead{std::vector<double>(counts.begin(), counts.end()), depth,
                            is_deepest && depth > 0 ? tuning_.split : 0, std::min<unsigned>(2 * depth, kMostStepsAhead),
                            is_deepest ? tuning_.lookahead_bytes() : std::min(usual_bytes, tuning_.lookahead_bytes())};
  return sieves_.emplace(depth, Sieve{{counts, tuning_.group_size}, lookahead}).first->second;
}

void DescentSearcher::build(Sieve& sieve, unsigned depth) {
  sieve.classes = runner_->allocate(sieve.places.all * sizeof(Residue), "the sieve", nullptr);
  sieve.cursors = runner_->upload(sieve.places.firsts, "the sieve's cursors");
  const u32 share = 1U << std::min(depth, 26U);  // keeps the launches short
  for (u32 first = 0; first >> depth == 0; first += share)
    runner_->launch({Role::kList, share, {depth, first, share, sieve.cursors, sieve.classes}, Launch::Order::kCounted});
  sieve.tables = filled_lookahead(*runner_, sieve.lookahead);
  sieve.params = descent_params(depth, sieve.lookahead, tuning_.blocks_per_item);
}

DescentParams DescentSearcher::plan(const Piece& piece, int most_hidden) {
  const auto hidden_at = [&](unsigned depth) {
    const Lookahead& lookahead = sieve_of(depth).lookahead;
    return hidden_score(depth + lookahead.split(), lookahead.steps_in_all());
  };
  unsigned depth = tuning_.depth_for(piece.count);
  while (depth > 0 && hidden_at(depth) > most_hidden) depth = tuning_.shallower(depth);
  Sieve& sieve = sieve_of(depth);
  if (!sieve.params) build(sieve, depth);
  DescentParams params = *sieve.params;
  params.common = params_for(piece, depth);
  set_starts(params, piece.first, piece.count);
  set_places(params, sieve.places);
  params.common.queue_capacity = runner_->queue_capacity(queue_places(piece.count, kDescentShareBits));
  return params;
}

PendingPiece DescentSearcher::run(const DescentParams& params, Judge judge) {
  using enum Own;
  const Sieve& sieve = sieves_.at(params.common.depth);
  PieceLaunches launches = sift_launches(params, sieve.classes, sieve.tables, {kParams, kJumps, kQueue, kOutbox});
  launches.params = bytes_of(params);
  return runner_->run(launches, std::move(judge));
}

}  // namespace burro::collatz
