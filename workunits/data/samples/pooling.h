// Which of the inputs should share a mean and a deviation.
#pragma once

#include <vector>

#include "workunits/data/samples/samples.h"

namespace burro {

// An indicator is a value of flat samples that is only ever 0 or 1, before any scale. Returns, for each value, in how
// many samples it is 1, or nothing if it is no indicator.
std::vector<std::optional<std::uint64_t>> indicator_counts(const Samples& samples);

// By channel, unless that would inflate a rare indicator, or drown one sensor's signal in another's.
Pooling pooling_for(const Samples& samples);

}  // namespace burro
