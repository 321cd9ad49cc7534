// Starts that may be records: those that no smaller start yet seen equals or beats. They are spelled as in a result.
#pragma once

#include "workunits/json.h"

namespace burro::server {

// Whether `one` shows that `other` is no record.
bool overshadows(const Json& one, const Json& other);

// Adds `more` to a list of candidates, and keeps those that nothing overshadows, by rising start. So the list depends
// neither on the order in which starts are added, nor on how often.
void add_candidates(Json& candidates, const Json& more);

}  // namespace burro::server
