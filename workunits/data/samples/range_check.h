// Compares the samples of a test or a prediction with those of training, which shows values in other units.
#pragma once

#include "workunits/data/csv/table_columns.h"
#include "workunits/data/samples/samples.h"

namespace burro {

// What training saw in one channel, after the scale.
struct TrainedRange : ValueRange {
  double small = 0;  // only one in 20 of the values other than 0 is nearer to 0; or 0 if that is not known
};

std::vector<TrainedRange> trained_ranges_of(const Samples& samples);

struct RangeCheck {
  std::string file;
  std::vector<std::string> names;  // of the channels, if they have any
  std::vector<TrainedRange> trained;
  const std::optional<TableColumns>& columns;
  double scale = 1;  // which the messages undo

  // Warns of channels that pass their range. Returns a message if any seems to be in other units.
  [[nodiscard]] std::optional<std::string> fault_in(const Samples& samples) const;
};

}  // namespace burro
