// Reads the files of a unit, each in the format that its first bytes show.
#pragma once

#include <optional>

#include "workunits/data/data_options.h"
#include "workunits/data/data_set.h"
#include "workunits/data/formats/array.h"
#include "workunits/locate.h"

namespace burro {

// `x` and `y` have the same number of samples.
struct ArrayPair {
  Array x;
  std::optional<Array> y;
};

// All sets have targets, or none has.
struct DataFiles {
  ArrayPair train;
  std::optional<ArrayPair> holdout;
  std::optional<ArrayPair> test;
  std::optional<TableColumns> columns;  // if the inputs come from a table
  bool label_names = false;             // the options ask for it, or list the labels' column among the categories
  std::vector<std::uint32_t> groups;    // of each training sample, if the holdout goes by a column
};

// Rows without their label or a target are left out.
DataFiles read_data_files(const DataOptions& options, const DataNeeds& needs, const Locate& locate);

// Reads samples for a model, whose labels were these words if any. Targets are optional. Every row is kept: a missing
// label has an empty word, and a missing target is NaN.
ArrayPair read_samples_to_predict(const DataOptions& options, const DataNeeds& needs, const Locate& locate,
                                  const std::vector<std::string>& class_names);

}  // namespace burro
