// What `burro show` and `burro compare` say of searches.
#pragma once

#include "worker/explanation.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

Explanation explain_unit(const CollatzUnit& unit);
Explanation explain_result(const Json& result);
Explanation explain_state(std::string_view state);
Explanation find_first_difference(const Json& one, const Json& other);

}  // namespace burro::collatz
