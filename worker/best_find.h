#pragma once

#include <string>
#include <vector>

#include "workunits/json.h"

namespace burro {

// What a result found, in one sentence for a volunteer. A task's log is public while other copies are still out, so the
// sentence holds no total or digest that would help to forge one.
std::string best_find_in(const Json& result);

// These take a search's result, or what a campaign keeps of one. The best is null if no start is listed.
std::vector<Json> starts_listed_in(const Json& result);
Json best_start_in(const Json& result);

// As in "27 takes 111 steps to reach 1", for one of those starts.
std::string feat_of(const Json& record);

}  // namespace burro
