#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workunits/data/data_set.h"

namespace burro {

// A value becomes (x - mean) * factor, where each mean serves an equal run of a sample's values: a channel, a row
// or one value. Empty if the unit does not standardise.
struct Standardization {
  std::vector<float> means;
  std::vector<float> factors;  // 1 / deviation; 1 for a constant channel

  bool operator==(const Standardization&) const = default;
};

// The means and deviations of the chosen samples, summed in their order.
Standardization standardization_of(const Samples& samples, std::span<const std::uint32_t> chosen,
                                   Pooling pooling = Pooling::kChannels);

// What a run works out from the samples that it trains on.
struct TrainingStatistics {
  Standardization inputs;
  Standardization targets;
  std::vector<float> class_weights;  // if the loss balances the classes
};

struct TrainUnit;
TrainingStatistics statistics_of(const TrainUnit& unit);

}  // namespace burro
