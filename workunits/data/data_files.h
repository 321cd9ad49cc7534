// Reads the files of a unit, each in the format that its first bytes show.
#pragma once

#include <optional>

#include "workunits/data/array.h"
#include "workunits/data/data_options.h"
#include "workunits/locate.h"

namespace burro {

// `x` and `y` have the same number of samples.
struct ArrayPair {
  Array x;
  std::optional<Array> y;
};

// Both sets have targets, or neither has. With `are_labels` both have, unless the options allow them to lack labels.
struct DataFiles {
  ArrayPair train;
  std::optional<ArrayPair> test;
};

DataFiles read_data_files(const DataOptions& options, bool are_labels, const Locate& locate);

}  // namespace burro
