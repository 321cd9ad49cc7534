#include "kernels/collatz/tables.h"

#include <algorithm>
#include <span>
#include <utility>

namespace burro::collatz {
namespace {

constexpr u64 kEndOfClasses = ~u64{0};

constexpr u64 step(u64 value) { return value % 2 != 0 ? value + value / 2 + 1 : value / 2; }

// Takes classes modulo 2^depth, with c odd steps and sorted by value, one step further. Of the two residues modulo
// 2^(depth + 1) that each becomes, one has an even value and one an odd. Gives those of the wanted parity, sorted, and
// then kEndOfClasses.
void step_classes(std::span<const Residue> classes, unsigned depth, u16 parity, std::vector<Residue>& stepped) {
  stepped.resize(std::max(stepped.size(), classes.size() + 1));
  const u64 stride = classes.empty() ? 0 : power_of_three(classes.front().odd_steps);  // exceeds every value
  std::size_t count = 0;
  for (const u32 top_bit : {0U, 1U}) {
    for (const Residue& parent : classes) {
      const u64 value = parent.value + top_bit * stride;
      stepped[count] = {(value >> 1) + parity * (value + 1), parent.offset | top_bit << depth, parent.weight,
                        static_cast<u16>(parent.odd_steps + parity)};
      count += static_cast<std::size_t>(value % 2 == parity);  // no branch: it could not be predicted
    }
  }
  stepped[count].value = kEndOfClasses;
}

void append_merged(const Residue* a, const Residue* b, std::vector<Residue>& merged) {
  while (a->value != kEndOfClasses || b->value != kEndOfClasses) {
    Residue next = *(a->value <= b->value ? a : b);
    if (a->value == b->value) {
      next.offset = std::min(a->offset, b->offset);
      next.weight = static_cast<u16>(a->weight + b->weight);
    }
    merged.push_back(next);
    a += static_cast<std::size_t>(a->value == next.value);
    b += static_cast<std::size_t>(b->value == next.value);
  }
}

u32 deepest_dip(u32 low_bits) {
  u32 dip = 0;
  u64 least = ~u64{0};
  for (u32 steps = 1; steps <= kJumpSteps; ++steps) {
    const u32 odd_steps = walk_residue(low_bits, steps).odd_steps;
    const u64 factor = power_of_three(odd_steps) << (kJumpSteps - steps);
    if (factor < least) dip = steps * kDipRadix + odd_steps;
    least = std::min(least, factor);
  }
  return dip;
}

}  // namespace

Residue walk_residue(u32 offset, unsigned depth) {
  Residue residue{.value = offset, .offset = offset, .weight = 1, .odd_steps = 0};
  for (unsigned i = 0; i < depth; ++i) {
    if (residue.value % 2 != 0) ++residue.odd_steps;
    residue.value = step(residue.value);
  }
  return residue;
}

std::vector<u32> jump_table() {
  std::vector<u32> table;
  for (u32 low_bits = 0; low_bits < kJumpCount; ++low_bits) {
    const Residue end = walk_residue(low_bits, kJumpSteps);
    const u64 multiplier = power_of_three(end.odd_steps);
    const u64 fields = multiplier | u64{end.odd_steps} << kOddShift;
    // The addend e >> 12 has the other fields in its low 12 bits. The top byte makes up the rest.
    const u64 top = end.value - ((multiplier * low_bits + (fields >> kJumpSteps)) >> kJumpSteps);
    table.push_back(static_cast<u32>(fields | top << 2 * kJumpSteps));
  }
  table.resize(kJumpCount + kJumpCount / 4);
  for (u32 low_bits = 0; low_bits < kJumpCount; ++low_bits)
    table[kJumpCount + low_bits / 4] |= deepest_dip(low_bits) << low_bits % 4 * 8;
  return table;
}

std::vector<u16> small_delays() {
  std::vector<u16> delays(kSmallValues);
  for (u64 start = 2; start < kSmallValues; ++start) {
    u64 value = start;
    u64 steps = 0;
    for (; value >= start; value = step(value)) steps += 1 + value % 2;
    delays[start] = static_cast<u16>(steps + delays[value]);
  }
  return delays;
}

// Fresh pages are most of the cost, so each depth takes one allocation.
std::vector<Residue> merged_classes(unsigned depth) {
  std::vector<Residue> classes{walk_residue(0, 0)};
  std::vector<Residue> evens;
  std::vector<Residue> odds;
  for (unsigned done = 0; done < depth; ++done) {
    const std::vector<Residue> parents = std::exchange(classes, {});
    const auto with = [&](int odd_steps) -> std::span<const Residue> {
      const auto end_of = [&](int c) {
        return std::ranges::upper_bound(parents, c, std::greater{}, &Residue::odd_steps);
      };
      return {end_of(odd_steps + 1), end_of(odd_steps)};
    };
    classes.reserve(2 * parents.size());
    for (int c = static_cast<int>(done) + 1; c >= 0; --c) {
      step_classes(with(c), done, 0, evens);
      step_classes(with(c - 1), done, 1, odds);
      append_merged(evens.data(), odds.data(), classes);
    }
  }
  return classes;
}

std::vector<u64> survivor_counts(unsigned depth) {
  // Each sequence of parities belongs to exactly one residue, so it is enough to count the sequences.
  std::vector<u64> counts(depth + 1);
  counts[0] = 1;
  for (unsigned steps = 1; steps <= depth; ++steps) {
    for (unsigned c = steps; c > 0; --c) counts[c] = c * kOddRise >= steps * kStepFall ? counts[c] + counts[c - 1] : 0;
    counts[0] = 0;
  }
  return counts;
}

}  // namespace burro::collatz
