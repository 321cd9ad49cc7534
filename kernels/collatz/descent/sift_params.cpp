#include "kernels/collatz/descent/sift_params.h"

#include <algorithm>
#include <cmath>

#include "kernels/collatz/twin.h"

namespace burro::collatz {
namespace {

// 2^exponent and its inverse, modulo 9.
u32 power_modulo_9(unsigned exponent) { return (1U << exponent % 6) % 9; }
u32 inverse_modulo_9(unsigned exponent) { return power_modulo_9(6 - exponent % 6); }

}  // namespace

ClassPlaces::ClassPlaces(std::span<const u64> counts, unsigned group_size)
    : firsts(counts.size()), ends(counts.size()) {
  for (std::size_t c = counts.size(); c-- > 0;) {
    firsts[c] = all;
    ends[c] = all + static_cast<u32>(counts[c]);
    all = (ends[c] + group_size - 1) / group_size * group_size;
  }
}

DescentParams descent_params(unsigned depth, const Lookahead& lookahead, unsigned blocks_per_item) {
  const unsigned split = lookahead.split();
  DescentParams params{.common = {.depth = depth},
                       .blocks_per_item = blocks_per_item,
                       .split = split,
                       .phase_per_offset = inverse_modulo_9(depth),
                       .phase_per_block = inverse_modulo_9(split)};
  for (u64 i = 0; i < 64; ++i)
    params.counting_pattern |= static_cast<u64>(counts_for_descent(i * power_modulo_9(depth + split))) << i;
  BigInt power = 1;
  u32 inverse = 1;
  for (unsigned c = 0; c <= depth + split; ++c, power *= 3U, inverse *= static_cast<u32>(INVERSE_OF_3)) {
    to_limbs(power, params.powers_of_three[c]);
    params.inverse_powers[c] = inverse;
  }
  std::ranges::copy(lookahead.tables(), std::begin(params.tables));
  std::ranges::copy(forks_of(split), std::begin(params.forks));
  return params;
}

void set_starts(DescentParams& params, const BigInt& first, const BigInt& count) {
  const unsigned depth = params.common.depth;
  const BigInt origin = first >> depth << depth;
  const BigInt end = first + count - origin;
  to_limbs(origin, params.common.origin);
  params.common.begin = low_64_bits(first - origin);
  params.end_block = static_cast<u32>(end >> depth);
  params.end_residue = low_64_bits(end - (end >> depth << depth));
  params.most_blocks = static_cast<u32>((count - 1) >> depth) + 1;
  params.origin_phase = integer_modulus(first >> depth, 9U);
}

void set_places(DescentParams& params, const ClassPlaces& places) {
  std::ranges::copy(places.firsts, std::begin(params.class_firsts));
  std::ranges::copy(places.ends, std::begin(params.class_ends));
  params.common.residue_count = places.all;
}

Buffer filled_lookahead(Runner& runner, const Lookahead& lookahead) {
  Buffer tables = runner.allocate(sizeof(u64) * lookahead.all_words(), "the look-ahead tables", nullptr);
  // In short launches, between which a GPU can draw the desktop.
  for (const LookaheadPart& part : lookahead.parts(1 << 20))
    runner.launch({Role::kFill, part.end - part.begin, {part, Own::kJumps, tables}});
  return tables;
}

PieceLaunches sift_launches(const DescentParams& params, const Buffer& classes, const Buffer& lookahead,
                            std::vector<Argument> finish_arguments) {
  using enum Own;
  return {
      .sift = {Role::kSift,
               u64{stretches_of(params)} * params.common.residue_count,
               {kParams, kJumps, classes, lookahead, kQueue, kOutbox}},
      .most_starts_of_item = std::min(params.most_blocks, params.blocks_per_item),
      .finish = {Role::kFinish, params.common.queue_capacity, std::move(finish_arguments), Launch::Order::kStrided}};
}

unsigned bits_of_descent_sift(const SearchSpec& /*spec*/, const Tuning& tuning) {
  return std::max(tuning.second_jumps * kJumpSteps + tuning.split, 32U * kPowerLimbs);
}

double bits_per_height() { return std::log2(3 + 1.0 / static_cast<double>(kSmallestSiftedStart)) / double{kOddRise}; }

// It climbs for as long as the steps that are left can still bring it down.
int highest_before_fall(int height, unsigned steps) {
  constexpr i64 kClimb = kOddRise - kStepFall;
  return static_cast<int>(height + (steps * i64{kStepFall} - height) * kClimb / kOddRise);
}

}  // namespace burro::collatz
