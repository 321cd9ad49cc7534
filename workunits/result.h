// All results have the keys `format` and `unit`, and are serialised in one way.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "workunits/json.h"

namespace burro {

inline constexpr int kResultFormat = 1;
inline constexpr std::uint64_t kMaxResultBytes = 256 << 20;

// Converts a finite fp32 so that a canonical unit or a result prints the shortest text that reads back as it.
Json float_json(float number);

// Returns the SHA-256 of the canonical form without spaces, which names the unit in checkpoints.
std::string unit_digest(const Json& canonical_unit);

// Compares two objects key by key. A missing key counts as null.
std::set<std::string> keys_that_differ(const Json& one, const Json& other);

// Returns the bytes of result.json. `answer` holds the fields of the unit's kind.
std::string result_text(const Json& canonical_unit, Json answer);

}  // namespace burro
