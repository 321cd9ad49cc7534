// Warns if the samples for a prediction lie far from those that the model was trained on.
#pragma once

#include "workunits/data/value_range.h"
#include "workunits/train/stored_model.h"

namespace burro::predict {

// `trained` has the range of each channel. If it is empty, the model's means and deviations stand in for it.
// `names` are those of the channels, if they have any.
void warn_of_unlike_ranges(const Samples& samples, const std::string& file, const std::vector<std::string>& names,
                           std::vector<ValueRange> trained, const StoredModel& model);

}  // namespace burro::predict
