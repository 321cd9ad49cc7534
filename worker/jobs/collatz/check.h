// Checks the result of a search. worker/run/check.h says what these give and throw.
#pragma once

#include "worker/jobs/collatz/search_unit.h"
#include "worker/run/check.h"

namespace burro::collatz {

// Every claimed start has the claimed value, and the parts add up. Nothing here shows that no better start was missed.
std::string check(const Json& result, const ResultFiles& files);

// Searches segments again, and compares all that the result says of them.
Audit make_audit(const Target& target);

// The same two, for the goals that keep records, and for `verify`.
std::string check_records(const Json& result);
void audit_records(const Json& result, std::uint32_t index, SegmentSearches& searches);
std::string check_lists(const Json& result);
void audit_lists(const Json& result, std::uint32_t index, SegmentSearches& searches);

// A number that a result spells as a string. Both throw a WrongResult.
BigInt decimal(const Json& value);
void require_same(std::uint32_t segment, const Json& claimed, const Json& found, std::string_view what);

}  // namespace burro::collatz
