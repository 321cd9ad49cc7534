#pragma once

#include <string>

#include "workunits/json.h"

namespace burro {

// What a result found, in one sentence for a volunteer. A task's log is public while other copies are still out, so the
// sentence holds no total or digest that would help to forge one.
std::string best_find_in(const Json& result);

// Takes a search's result, or what a campaign keeps of one. It is null if no start is listed.
Json best_start_in(const Json& result);

// As in "27 takes 111 steps to reach 1", for such a start.
std::string feat_of(const Json& record);

}  // namespace burro
