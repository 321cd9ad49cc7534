#pragma once

#include <string>

#include "workunits/json.h"

namespace burro {

// What a result found, in one sentence for a volunteer. A task's log is public while other copies are still out, so the
// sentence holds no total or digest that would help to forge one.
std::string best_find_in(const Json& result);

// Completes "27 ...", for an entry of a search's records.
std::string feat_of(const Json& record);

}  // namespace burro
