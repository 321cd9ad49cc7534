// Checks the result of a search. worker/run/check.h says what these give and throw.
#pragma once

#include "worker/run/check.h"

namespace burro::collatz {

// Every claimed start has the claimed value, and the parts add up. Nothing here shows that no better start was missed.
std::string check(const Json& result, const ResultFiles& files);

// Searches segments again, and compares their best, total, records and unresolved starts.
Audit make_audit(const Target& target);

}  // namespace burro::collatz
