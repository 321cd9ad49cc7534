#include "workunits/data/samples/whole_numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "workunits/data/formats/idx.h"
#include "workunits/data/samples/labels.h"

namespace burro {
namespace {

Shape shape_of_positions(const Array& array, Extents extents, std::string_view noun) {
  if (!array.words.empty()) array.fail(fmt::format("the array holds text, but a {} is a whole number", noun));
  if (element_count(extents) != array.sample_size())
    array.fail(fmt::format("a sample has {} values, which do not fit the \"shape\"", array.sample_size()));
  if (extents.size() == 3 && (extents.front() == 1 || extents.back() == 1))
    extents.erase(extents.front() == 1 ? extents.begin() : extents.end() - 1);
  if (extents.size() == 3) {
    array.fail(fmt::format("one {} for each position makes the shape (N, length) or (N, height, width), but it is {}",
                           noun, array.shape_text()));
  }
  extents.insert(extents.begin(), 2 - extents.size(), 1);
  return {1, static_cast<std::uint32_t>(extents[0]), static_cast<std::uint32_t>(extents[1])};
}

}  // namespace

WholeNumbers whole_numbers_in(Array array, const Extents& extents, std::string_view noun, std::uint32_t limit,
                              std::optional<std::int32_t> ignored) {
  const Shape shape = shape_of_positions(array, extents, noun);
  array.unpack();
  if (!array.mapped.floats.empty()) array.load();
  WholeNumbers numbers;
  const float left_out = ignored ? static_cast<float>(*ignored) : NAN;
  std::optional<std::uint64_t> highest;
  for (std::uint64_t i = 0; i < array.count * shape.size(); ++i) {
    const float number = array.value(i);
    if (number == left_out) {
      numbers.has_ignored = true;
    } else if (number < 0 || number >= static_cast<float>(limit) || number != std::floor(number)) {
      array.fail_at(i / shape.size(),
                    fmt::format("the {} {}, at position {}, is not a whole number from 0 to {}{}", noun, number,
                                i % shape.size() + 1, limit - 1, ignored ? advice_to_ignore(number) : ""));
    } else if (!highest || number > array.value(*highest)) {
      highest = i;
    }
  }
  if (!highest) array.fail(fmt::format("every label is {}, which the loss leaves out", left_out));
  numbers.highest = {static_cast<std::uint32_t>(array.value(*highest)), array.place(*highest / shape.size())};
  for (float& number : array.floats) number += 0.0F;  // never -0
  const auto is_byte = [](float number) { return number >= 0 && number < 256; };
  if (array.all_bytes().empty() && std::ranges::all_of(array.floats, is_byte)) {
    array.bytes.assign(array.floats.begin(), array.floats.end());
    array.floats = std::vector<float>{};
  }
  numbers.digest = array_digest(array);
  numbers.samples = {shape, array.count, std::move(array.floats), std::move(array.bytes)};
  numbers.samples.mapped = std::move(array.mapped);
  if (numbers.samples.are_bytes()) std::iota(numbers.samples.levels.begin(), numbers.samples.levels.end(), 0.0F);
  return numbers;
}

}  // namespace burro
