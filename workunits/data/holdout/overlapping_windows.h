// Tells whether samples were cut from one series by a sliding window. A random holdout would then be seen in training.
#pragma once

#include "workunits/data/samples/samples.h"

namespace burro {

// True if a good part of each sample is a part of the one before it, moved along by a fixed number of places.
bool are_overlapping_windows(const Samples& samples);

}  // namespace burro
