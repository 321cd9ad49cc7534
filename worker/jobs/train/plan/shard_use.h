// Which files of tokens a unit reads. A leg may need only a few of a corpus's shards.
#pragma once

#include <set>

#include "workunits/train/train_unit.h"

namespace burro::train {

// The names of the shards that none of the unit's passes reads.
std::set<std::string> unread_shards(const TrainUnit& unit);

// Throws an InputError if a shard that the unit reads is missing.
void require_shards(const TrainUnit& unit);

}  // namespace burro::train
