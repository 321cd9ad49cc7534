// Warns where fp32, Burro's floor of 2^-40 or a scale would destroy what the values say.
#pragma once

#include "workunits/data/array.h"
#include "workunits/data/data_set.h"

namespace burro {

struct ValueTreatment {
  std::string prefix;  // of the unit's keys: "" for the inputs, "y_" for the targets
  double scale = 1;
  bool divides_bytes = false;  // by 255, because the unit names no scale
  bool standardizes = false;
};

// Whether fp32 has fewer than 256 values within the range.
inline bool is_too_fine_for_fp32(const ValueRange& range) {
  return range.width() > 0 && range.width() < 0x1p-16 * range.magnitude();
}

void warn_of_lost_values(const Array& array, const ValueTreatment& treatment);

std::vector<ValueRange> channel_ranges(const Samples& samples);

}  // namespace burro
