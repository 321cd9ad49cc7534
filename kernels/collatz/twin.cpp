#include "kernels/collatz/twin.h"

#include <type_traits>

#include "kernels/collatz/cl/layout.h"
#include "kernels/collatz/partition.h"

namespace burro::collatz {
namespace {

using Word = boost::uint128_type;
constexpr unsigned kWordBits = 126;  // below 2^126, 3n + 1 fits a Word

template <typename Number>
struct Path {
  Number value;
  Number peak;
  std::uint32_t steps = 0;
};

// Steps on while the value is at least `floor`. A path of Words also stops before it could overflow.
template <typename Number>
void walk(Path<Number>& path, const Number& floor, std::uint32_t step_limit) {
  for (; path.value >= floor && path.steps < step_limit; ++path.steps) {
    if constexpr (std::is_same_v<Number, Word>) {
      if (path.value >> kWordBits != 0) return;
      path.value = (path.value & 1) != 0 ? 3 * path.value + 1 : path.value >> 1;
    } else if (bit_test(path.value, 0)) {
      path.value *= 3U;
      ++path.value;
    } else {
      path.value >>= 1;
    }
    if (path.value > path.peak) path.peak = path.value;
  }
}

std::optional<Fall> walk_below(const BigInt& floor, const BigInt& start, std::uint32_t step_limit) {
  Path<BigInt> path{start, start};
  if (bit_length(start) <= kWordBits) {
    Path<Word> narrow{static_cast<Word>(start), static_cast<Word>(start)};
    walk(narrow, static_cast<Word>(floor), step_limit);
    path = {narrow.value, narrow.peak, narrow.steps};
  }
  walk(path, floor, step_limit);
  if (path.value >= floor) return std::nullopt;
  return Fall{path.steps, path.peak};
}

}  // namespace

std::optional<Fall> fall_of(const BigInt& start, std::uint32_t step_limit) {
  return walk_below(start == 1 ? BigInt{2} : start, start, step_limit);
}

std::optional<BigInt> measure(Goal goal, const BigInt& start, std::uint32_t step_limit) {
  const std::optional<Fall> end = goal == Goal::kDelay ? walk_below(2, start, step_limit) : fall_of(start, step_limit);
  if (!end) return std::nullopt;
  return goal == Goal::kConverge ? end->peak : BigInt{end->glide};
}

std::uint64_t share_of_total(Goal goal, const BigInt& value) {
  if (goal == Goal::kConverge) return 0;
  const std::uint64_t steps = low_64_bits(value);
  return goal == Goal::kDelay ? steps : steps - std::min<std::uint64_t>(steps, kLongGlide);
}

Findings walk_interval(const SearchSpec& spec, const Piece& piece) {
  const Goal goal = spec.goal;
  Findings findings;
  const std::uint64_t first_mod_9 = integer_modulus(piece.first, 9U);
  for (std::uint64_t offset = 0; offset < piece.count; ++offset) {
    if (goal != Goal::kDelay && !counts_for_descent(first_mod_9 + offset)) continue;
    const std::optional<BigInt> value = measure(goal, piece.first + offset, spec.step_limit);
    if (!value) {
      findings.unresolved.push_back(offset);
      continue;
    }
    findings.total += share_of_total(goal, *value);
    if (findings.candidates.empty() || *value > findings.candidates.back().value) {
      findings.candidates.push_back({offset, *value});
    }
  }
  return findings;
}

bool is_listed(const SearchSpec& spec, const Listed& walked) {
  return !walked.fall || walked.fall->glide >= spec.min_glide || rises_by(spec.min_rise, walked.start, *walked.fall);
}

BigInt first_start_of_class(const SearchSpec& spec, std::uint64_t rank) {
  const Partition& partition = Partition::at_depth(class_depth(spec.stop - spec.start));
  const std::uint64_t ahead = partition.residue_of(rank) - low_64_bits(spec.start);
  return spec.start + (ahead & ~std::uint64_t{0} >> (64 - partition.depth()));
}

Findings walk_classes(const SearchSpec& spec, const Piece& piece) {
  Findings findings{.segment_totals = std::vector<std::uint64_t>(piece.cuts.size() + 1)};
  const BigInt block = BigInt{1} << class_depth(spec.stop - spec.start);
  for (std::uint64_t offset = 0; offset < piece.count; ++offset) {
    std::uint64_t& total = findings.segment_totals[piece.segment_of(offset)];
    for (BigInt start = first_start_of_class(spec, low_64_bits(piece.first) + offset); start < spec.stop;
         start += block) {
      if (!counts_for_descent(integer_modulus(start, 9U))) continue;
      const Listed walked{start, fall_of(start, spec.step_limit)};
      if (walked.fall) total += share_of_total(Goal::kVerify, walked.fall->glide);
      if (is_listed(spec, walked)) findings.listed.push_back(walked);
    }
  }
  std::ranges::sort(findings.listed, {}, &Listed::start);
  return findings;
}

}  // namespace burro::collatz
