// Warns if the samples of a test or a prediction lie far from those of training.
#pragma once

#include "workunits/data/data_set.h"
#include "workunits/data/value_range.h"

namespace burro {

// `trained` has the range of each channel, and `names` its name if it has one. Both the samples and the ranges were
// multiplied by `scale`, which the warning undoes.
void warn_of_unlike_ranges(const Samples& samples, const std::string& file, const std::vector<std::string>& names,
                           const std::vector<ValueRange>& trained, double scale);

}  // namespace burro
