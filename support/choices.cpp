#include "support/choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/errors.h"
#include "support/text.h"

namespace burro {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view typed, const std::vector<std::string_view>& known) {
  constexpr std::size_t kSlip = 2;
  constexpr std::size_t kLongest = 64;  // bounds the time
  const auto distance = [&](std::string_view word) { return edit_distance(typed.substr(0, kLongest), word); };
  const std::string_view nearest = *std::min_element(
      known.begin(), known.end(), [&](std::string_view a, std::string_view b) { return distance(a) < distance(b); });
  if (distance(nearest) <= kSlip && distance(nearest) < typed.size()) {
    return fmt::format("did you mean \"{}\"?", nearest);
  }
  return fmt::format("the choices are {}", fmt::join(known, ", "));
}

std::size_t choice_among(std::string_view what, std::string_view typed, const std::vector<std::string_view>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), typed);
  if (found == choices.end()) {
    throw InputError{fmt::format("unknown {} {}; {}", what, excerpt(typed), suggestion(typed, choices))};
  }
  return found - choices.begin();
}

}  // namespace burro
