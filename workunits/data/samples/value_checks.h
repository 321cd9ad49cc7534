// Keeps fp32, Burro's floor of 2^-40 and the division of bytes from destroying what the values say.
#pragma once

#include "workunits/data/samples/samples.h"

namespace burro {

// What a unit says of its inputs or of its targets.
struct ValueTreatment {
  std::string prefix;  // of the unit's keys: "" for the inputs, "y_" for the targets
  std::optional<float> scale;
  std::optional<bool> standardize;
  bool bytes_are_pixels = true;  // so that they are divided by 255, unless there is a scale
};

// Fills in a scale, and standardising, where the unit leaves them open and the values need them. Throws an InputError
// if the values would be lost even so.
ValueTreatment treatment_that_keeps_values(const Array& array, ValueTreatment treatment);

std::vector<ValueRange> channel_ranges(const Samples& samples);

}  // namespace burro
