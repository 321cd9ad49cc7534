#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workunits/data/data_set.h"

namespace burro::train {

// An input becomes (x - mean) * factor, with its channel's. Empty if the unit does not standardise.
struct Standardization {
  std::vector<float> means;
  std::vector<float> factors;  // 1 / deviation; 1 for a constant channel
};

// The means and deviations of the chosen samples, summed in their order.
Standardization standardization_of(const Samples& samples, std::span<const std::uint32_t> chosen);

}  // namespace burro::train
