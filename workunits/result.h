// What all results share: `format`, `unit`, and one way to spell them in bytes.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "workunits/json.h"

namespace burro {

inline constexpr int kResultFormat = 1;
inline constexpr std::uint64_t kMaxResultBytes = 256 << 20;

// A finite number for a canonical unit or a result, which print it as the shortest text that reads back as this fp32.
Json float_json(float number);

// Names a unit in checkpoints: the SHA-256 of its canonical form, without spaces.
std::string unit_digest(const Json& canonical_unit);

// Of two objects.
std::set<std::string> keys_that_differ(const Json& one, const Json& other);

// The bytes of result.json. `answer` holds the fields of the unit's kind.
std::string result_text(const Json& canonical_unit, Json answer);

}  // namespace burro
