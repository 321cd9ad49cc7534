#include "kernels/collatz/descent/lookahead.h"

#include <algorithm>

#include "kernels/collatz/partition.h"
#include "kernels/collatz/tables.h"

namespace burro::collatz {
namespace {

// A table goes on past its end for a span, which may begin at any of its bits.
u32 words_for(unsigned steps) {
  return static_cast<u32>(((u64{1} << steps) - 1 + kLongestSpan) / kLookaheadWordBits + 1);
}

// Lengthens one table after another, each time the one that strikes out most starts for its new bytes.
std::vector<unsigned> best_steps(const std::vector<double>& branches, unsigned depth, unsigned most_steps, u64 bytes) {
  std::vector<std::vector<double>> up;  // by steps ahead, and odd steps
  for (unsigned ahead = 0; ahead <= most_steps; ++ahead) up.push_back(shares_still_up(depth, depth + ahead));
  std::vector<unsigned> steps(branches.size());
  for (;;) {
    struct Choice {
      double gain_per_byte = 0;
      unsigned* table = nullptr;
      unsigned steps = 0;
      u64 bytes = 0;
    } best;
    for (std::size_t c = 0; c < branches.size(); ++c) {
      for (unsigned longer = steps[c] + 1; longer <= most_steps; ++longer) {
        const u64 more = sizeof(u64) * (words_for(longer) - words_for(steps[c]));
        const double gain = branches[c] * (up[steps[c]][c] - up[longer][c]) / static_cast<double>(more + 1);
        if (more <= bytes && gain > best.gain_per_byte) best = {gain, &steps[c], longer, more};
      }
    }
    if (best.table == nullptr) return steps;
    *best.table = best.steps;
    bytes -= best.bytes;
  }
}

}  // namespace

std::vector<Fork> forks_of(unsigned split) {
  std::vector<Fork> forks;
  for (u32 low_bits = 0; low_bits >> split == 0; ++low_bits) {
    const Residue end = walk_residue(low_bits, split);
    const auto multiplier = static_cast<u32>(power_of_three(end.odd_steps));
    Fork& fork = forks.emplace_back(Fork{.low_bits = low_bits,
                                         .multiplier = multiplier,
                                         .addend = static_cast<u32>(end.value << split) - multiplier * low_bits,
                                         .odd_steps = end.odd_steps,
                                         .rise = height_of(split, end.odd_steps)});
    for (unsigned steps = 1; steps <= split; ++steps)
      fork.dip = std::min(fork.dip, height_of(steps, walk_residue(low_bits, steps).odd_steps));
  }
  return forks;
}

Lookahead::Lookahead(std::span<const double> classes, unsigned depth, unsigned split, unsigned most_steps, u64 bytes)
    : depth_{depth + split}, split_{split} {
  std::vector<double> branches(depth_ + 1);
  for (const Fork& fork : forks_of(split)) {
    for (unsigned c = 0; c <= depth; ++c) {
      if (height_of(depth, c) + fork.dip >= 0) branches[c + fork.odd_steps] += classes[c];
    }
  }
  steps_ = best_steps(branches, depth_, most_steps, bytes);
  for (const unsigned steps : steps_) {
    tables_.push_back({.first_word = all_words_, .bit_mask = static_cast<u32>((u64{1} << steps) - 1)});
    all_words_ += words_for(steps);
  }
}

u32 Lookahead::steps_in_all() const { return depth_ + std::ranges::max(steps_); }

std::vector<LookaheadPart> Lookahead::parts(u32 most_words) const {
  std::vector<LookaheadPart> parts;
  for (u32 c = 0; c <= depth_; ++c) {
    const u32 words = words_for(steps_[c]);
    // No branch reads the table of a height below zero.
    for (u32 begin = 0; begin < words && height_of(depth_, c) >= 0; begin += most_words) {
      parts.push_back({.table_first = tables_[c].first_word,
                       .begin = begin,
                       .end = std::min(begin + most_words, words),
                       .multiplier = static_cast<u32>(power_of_three(c)),
                       .height = height_of(depth_, c),
                       .steps = steps_[c]});
    }
  }
  return parts;
}

}  // namespace burro::collatz
