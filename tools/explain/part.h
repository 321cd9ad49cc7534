// Explains the goal `verify`, whose unit is a part of a range.
#pragma once

#include "tools/explain/explainer.h"

namespace burro::collatz {

// The functions of an Explainer, for this goal.
Explanation explain_part(const Unit& unit);
Explanation explain_part_state(std::string_view state);
Explanation explain_part_result(const Json& result);
std::string summarize_part(const Json& result);
Explanation find_first_difference_of_parts(const Json& one, const Json& other);

// What the explainers of all goals share.
std::string unresolved_line(const Json& result);
// Nothing if no segment differs. `unit_of` gives a segment as a unit of its own.
Explanation first_differing_segment(const Json& one, const Json& other,
                                    const std::function<Json(std::uint32_t)>& unit_of);

}  // namespace burro::collatz
