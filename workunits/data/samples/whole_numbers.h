// Arrays with a whole number at each position: tokens, and labels for each position.
#pragma once

#include "workunits/data/samples/samples.h"

namespace burro {

struct WholeNumbers {
  Samples samples;  // of one channel. A list of numbers is an image of height 1.
  Highest highest;
  bool has_ignored = false;
  std::string digest;  // the same whichever type the file has
};

// `extents` are those of a sample. Messages call a number `noun`. Refuses any that is not whole, or not below `limit`,
// but for `ignored`.
WholeNumbers whole_numbers_in(Array array, const Extents& extents, std::string_view noun, std::uint32_t limit,
                              std::optional<std::int32_t> ignored = {});

}  // namespace burro
