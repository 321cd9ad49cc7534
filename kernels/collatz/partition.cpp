#include "kernels/collatz/partition.h"

#include <memory>
#include <mutex>

namespace burro::collatz {
namespace {

constexpr unsigned kHorizon = 128;
using Weight = boost::uint128_type;

Weight weight_at(unsigned steps, unsigned odd) {
  static const auto weights = [] {
    std::vector<std::array<Weight, kHorizon + 2>> table(kHorizon + 1);
    for (unsigned k = kHorizon + 1; k-- > 0;) {
      for (unsigned c = 0; c <= k; ++c) {
        if (!HAS_SHRUNK(k, c)) table[k][c] = k == kHorizon ? 1 : table[k + 1][c] + table[k + 1][c + 1];
      }
    }
    return table;
  }();
  return weights[steps][odd];
}

}  // namespace

std::vector<double> shares_still_up(unsigned depth, unsigned steps) {
  std::vector<double> shares(steps + 2, 1);
  for (unsigned k = steps + 1; k-- > depth;) {
    for (unsigned c = 0; c <= k; ++c)
      shares[c] = HAS_SHRUNK(k, c) ? 0 : k == steps ? 1 : (shares[c] + shares[c + 1]) / 2;
  }
  shares.resize(depth + 1);
  return shares;
}

const Partition& Partition::at_depth(unsigned depth) {
  static std::mutex mutex;
  static std::array<std::unique_ptr<const Partition>, kMaxClassDepth + 1> made;
  const std::scoped_lock lock{mutex};
  if (!made.at(depth)) made[depth] = std::make_unique<const Partition>(Partition{depth});
  return *made[depth];
}

Partition::Partition(unsigned depth)
    : depth_{depth}, below_(std::size_t{depth + 1} * (kMaxClassDepth + 1)), counts_below_(depth + 1) {
  for (unsigned steps = depth + 1; steps-- > 0;) {
    counts_below_[steps].resize(steps + 1);
    for (unsigned odd = 0; odd <= steps; ++odd) {
      if (HAS_SHRUNK(steps, odd)) continue;
      CountsByOddSteps& counts = counts_below_[steps][odd];
      for (unsigned c = odd; c <= depth; ++c) {
        counts[c] = steps == depth ? static_cast<std::uint64_t>(c == odd)
                                   : counts_below_[steps + 1][odd][c] + counts_below_[steps + 1][odd + 1][c];
        below_[steps * (kMaxClassDepth + 1) + odd] += counts[c];
      }
    }
  }
}

// Calls `action` with the steps, and the odd steps, that the class of this rank has taken before each odd one.
template <typename Action>
void Partition::for_each_odd_step(std::uint64_t rank, const Action& action) const {
  for (unsigned steps = 0, odd = 0; steps < depth_; ++steps) {
    const std::uint64_t if_even = classes_below(steps + 1, odd);
    if (rank < if_even) continue;
    rank -= if_even;
    action(steps, odd++);
  }
}

std::uint64_t Partition::rank_at(const BigInt& before, const BigInt& parts) const {
  auto wanted = static_cast<Weight>((before * weight_at(0, 0) + parts - 1) / parts);
  if (wanted == 0) return 0;
  // It follows the class in which the wanted weight ends.
  std::uint64_t rank = 0;
  for (unsigned steps = 0, odd = 0; steps < depth_; ++steps) {
    const Weight if_even = weight_at(steps + 1, odd);
    if (wanted <= if_even) continue;
    wanted -= if_even;
    rank += classes_below(steps + 1, odd++);
  }
  return rank + 1;
}

Classes Partition::classes_of(const BigInt& before, const BigInt& count, const BigInt& parts) const {
  const std::uint64_t first = rank_at(before, parts);
  return {first, rank_at(before + count, parts) - first};
}

CountsByOddSteps Partition::counts_before(std::uint64_t rank) const {
  if (rank == class_count()) return counts_below_[0][0];
  CountsByOddSteps counts{};
  for_each_odd_step(rank, [&](unsigned steps, unsigned odd) {
    for (unsigned c = odd; c <= depth_; ++c) counts[c] += counts_below_[steps + 1][odd][c];
  });
  return counts;
}

CountsByOddSteps Partition::counts_in(Classes classes) const {
  CountsByOddSteps counts = counts_before(classes.end());
  const CountsByOddSteps before = counts_before(classes.first);
  for (unsigned c = 0; c <= depth_; ++c) counts[c] -= before[c];
  return counts;
}

// The start whose odd steps come after k_1 < k_2 < ... steps is -sum 2^k_i / 3^i, modulo 2^depth.
std::uint64_t Partition::residue_of(std::uint64_t rank) const {
  std::uint64_t residue = 0;
  std::uint64_t inverse = 1;
  for_each_odd_step(rank, [&](unsigned steps, unsigned /*odd*/) {
    inverse *= INVERSE_OF_3;
    residue -= inverse << steps;
  });
  return residue & ~std::uint64_t{0} >> (64 - depth_);
}

std::optional<std::uint64_t> Partition::rank_of(const BigInt& start) const {
  std::uint64_t value = low_64_bits(start);  // each step spoils one more of its top bits, which no later step reads
  std::uint64_t rank = 0;
  for (unsigned steps = 0, odd = 0; steps < depth_; ++steps) {
    const bool is_odd = value % 2 != 0;
    if (is_odd) rank += classes_below(steps + 1, odd++);
    if (HAS_SHRUNK(steps + 1, odd)) return std::nullopt;
    value = is_odd ? value + value / 2 + 1 : value / 2;
  }
  return rank;
}

}  // namespace burro::collatz
