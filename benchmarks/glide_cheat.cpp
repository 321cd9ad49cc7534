// Measures what an audit sees of a cheat who skips the least promising starts of a `glide` search.
//
//   glide-cheat DEVICE COUNT
//
// It finds every long glide among COUNT starts from 2^71. The cheat ranks the survivors of a sieve by their odd steps
// so far, and skips the lowest. A segment is spoilt if it had a long glide among those.
#include <fmt/core.h>

#include <iostream>
#include <set>

#include "benchmarks/promise.h"
#include "kernels/collatz/searcher.h"
#include "support/system.h"
#include "worker/run/target_choice.h"
#include "workunits/whole_number.h"

namespace burro::collatz {
namespace {

// A search names only rising records, so the gaps between them are searched again.
std::vector<u64> long_glides(const BigInt& first, u64 count, const Target& target) {
  constexpr u64 kPiece = 1 << 28;
  const auto searcher =
      make_searcher({Goal::kGlide, first + count, kPiece}, target, default_tuning(Goal::kGlide, target));
  const BigInt bar = int{kLongGlide};
  std::vector<u64> offsets;
  std::vector<std::pair<u64, u64>> gaps;
  for (u64 begin = 0; begin < count; begin += kPiece) gaps.emplace_back(begin, std::min(begin + kPiece, count));
  while (!gaps.empty()) {
    const auto [begin, end] = gaps.back();
    gaps.pop_back();
    if (begin == end) continue;
    const PendingPiece piece = searcher->start({first + begin, end - begin}, {bar, bar});
    while (!piece.is_ready()) system::nap(Seconds{1e-4});
    const Findings findings = piece.collect().value();
    u64 gap_end = end;
    for (auto found = findings.candidates.rbegin(); found != findings.candidates.rend() && found->value > bar;
         ++found) {
      offsets.push_back(begin + found->offset);
      gaps.emplace_back(offsets.back() + 1, gap_end);
      gap_end = offsets.back();
    }
  }
  return offsets;
}

void measure_cheats(const Target& target, u64 count) {
  const BigInt first = BigInt{1} << 71;
  const std::vector<u64> offsets = long_glides(first, count, target);
  fmt::print("{} long glides among {} starts\n", offsets.size(), count);
  for (const unsigned steps : {28, 60}) {
    const std::vector<double> ranks = ranks_after(steps);
    for (const double skipped : {0.5, 0.1}) {
      std::vector<u64> missed = offsets;
      std::erase_if(missed, [&](u64 offset) { return rank_of(first + offset, steps, ranks) >= skipped; });
      fmt::print("Skipping {} of the survivors of {} steps misses {}, and spoils", skipped, steps, missed.size());
      for (const unsigned bits : {30, 32, 34, 36}) {
        std::set<u64> spoilt;
        for (const u64 offset : missed) spoilt.insert(offset >> bits);
        fmt::print(" {} of {} segments of 2^{};", spoilt.size(), count >> bits, bits);
      }
      fmt::print("\n");
    }
  }
}

}  // namespace
}  // namespace burro::collatz

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  burro::collatz::measure_cheats(burro::choose_target(arguments.at(0)),
                                 burro::low_64_bits(burro::parse_whole_number(arguments.at(1))));
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nusage: glide-cheat DEVICE COUNT\n";
  return 2;
}
