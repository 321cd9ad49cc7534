#include "kernels/collatz/runners/sieving_searcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/collatz/tables.h"
#include "kernels/collatz/twin.h"
#include "support/errors.h"

namespace burro::collatz {

SievingSearcher::SievingSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning)
    : spec_{spec},
      tuning_{tuning},
      device_name_{target.cpu ? target.cpu->name() : target.device.value().name},
      runner_{target.cpu ? make_cpu_runner(spec, *target.cpu, tuning) : make_device_runner(spec, target, tuning)} {}

PendingPiece SievingSearcher::start(const Piece& piece, const Bars& bars) {
  if (piece.count <= tuning_.host_piece) return search_on_host(spec_, piece);
  PendingPiece pending = launch(piece, bars);
  pending.collect = [unsorted = pending.collect] {
    std::optional<Findings> findings = unsorted();
    if (findings) {
      std::ranges::sort(findings->unresolved);
      std::ranges::sort(findings->candidates, {}, &Finding::offset);
    }
    return findings;
  };
  return pending;
}

u32 SievingSearcher::queue_places(u64 count, unsigned share_bits) const {
  constexpr u64 kAlways = 1 << 16;  // a short piece may defer every start
  return static_cast<u32>(std::min({count, kAlways + (count >> share_bits), u64{1} << tuning_.queue_bits}));
}

PieceParams SievingSearcher::params_for(const Piece& piece, unsigned depth) const {
  PieceParams params{};
  params.begin = low_64_bits(piece.first) % (u64{1} << depth);
  params.end = params.begin + piece.count;
  params.depth = depth;
  params.max_jumps = max_jumps();
  to_limbs(piece.first - params.begin, params.origin);
  BigInt scaled = piece.first >> depth;
  for (unsigned c = 0; c <= depth; ++c, scaled *= 3U) {
    params.powers_of_three[c] = power_of_three(c);
    to_limbs(scaled, params.scaled_origin[c]);
  }
  return params;
}

Findings SievingSearcher::judge_exact_scores(const Piece& piece, u64 begin, u64 total, std::span<const Hit> unsorted,
                                             const std::function<std::vector<u64>(const Hit&)>& members_of) const {
  Findings findings{.total = total};
  std::vector<Hit> hits{unsorted.begin(), unsorted.end()};
  std::ranges::sort(hits, {}, &Hit::offset);
  for (const Hit& hit : hits) {
    const bool unfinished = hit.score == kUnfinished;
    if (!unfinished && !findings.candidates.empty() && hit.score <= findings.candidates.back().value) continue;
    const u64 offset = hit.offset - begin;
    const std::optional<BigInt> value = measure(spec_.goal, piece.first + offset, spec_.step_limit);
    if (offset >= piece.count || (!unfinished && value != BigInt{hit.score})) fail_check(piece.first + offset);
    if (!value) {
      for (const u64 member : members_of(hit)) findings.unresolved.push_back(member - begin);
      continue;
    }
    if (unfinished) findings.total += share_of_total(spec_.goal, *value) * hit.weight;
    findings.candidates.push_back({offset, *value});
  }
  return findings;
}

void SievingSearcher::fail_check(const BigInt& start) const {
  throw WrongAnswerError{fmt::format("{} gave a wrong answer for the start {}", device_name_, start.str())};
}

}  // namespace burro::collatz
