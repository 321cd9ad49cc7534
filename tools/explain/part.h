// Explains the goal `verify`, whose unit is a part of a range.
#pragma once

#include "tools/explain/explainer.h"

namespace burro::collatz {

Explainer part_explainer();

// What the explainers of all goals share.
std::string unresolved_line(const Json& result);
// Nothing if no segment differs. `unit_of` gives a segment as a unit of its own.
Explanation first_differing_segment(const Json& one, const Json& other,
                                    const std::function<Json(std::uint32_t)>& unit_of);

}  // namespace burro::collatz
