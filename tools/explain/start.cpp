#include "tools/explain/start.h"

#include <fmt/core.h>

#include "kernels/collatz/twin.h"
#include "support/text.h"
#include "tools/charts/search_charts.h"

namespace burro::collatz {
namespace {

// A name such as "2026-run" or "1.json" is more likely that of a missing file.
bool looks_like_number(const std::string& text) {
  const std::string lower = lower_case(text);
  const std::string_view letters = lower.find("0x") == std::string::npos ? "e" : "abcdefx";
  return lower.find_first_of("0123456789") != std::string::npos &&
         lower.find_first_not_of(std::string{"0123456789 +-*/^(),._"}.append(letters)) == std::string::npos;
}

BigInt highest_value(BigInt value, std::uint64_t steps) {
  BigInt highest = value;
  for (; steps > 0; --steps) {
    value = bit_test(value, 0) ? 3 * value + 1 : value / 2;
    highest = std::max(highest, value);
  }
  return highest;
}

}  // namespace

std::optional<Explanation> explain_start(const std::string& text) {
  if (!looks_like_number(text)) return std::nullopt;
  const BigInt start = parse_whole_number(text);
  if (start < 1) throw InputError{fmt::format("a path starts at 1 or above, and {} is less", excerpt(text))};
  const auto steps = [&](Goal goal) {
    const std::optional<BigInt> count = measure(goal, start, kStepLimit);
    if (!count) throw InputError{fmt::format("{} is still going after {} steps", excerpt(text), kStepLimit)};
    return low_64_bits(*count);
  };
  const std::uint64_t delay = steps(Goal::kDelay);
  const std::uint64_t glide = steps(Goal::kGlide);
  const BigInt peak = highest_value(start, glide);
  const BigInt highest = highest_value(start, delay);
  return Explanation{{facts("path", {{"start", start.str()},
                                     {"delay", delay},
                                     {"glide", glide},
                                     {"peak", peak.str()},
                                     {"highest_after_the_fall", highest > peak ? Json(highest.str()) : Json{}}})},
                     {path_chart(start, excerpt(text))}};
}

}  // namespace burro::collatz
