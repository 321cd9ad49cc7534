// JSON as people write it, read without rounding a number.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "workunits/json.h"

namespace burro {

// Allows comments and a byte-order mark, and puts keys in lower case. Refuses a repeated key.
// A number that is no 64-bit integer keeps its text: read it with number_text().
Json parse_exact_json(std::string_view text);

// Returns the number as it was written, or nothing if the value is no number.
std::optional<std::string> number_text(const Json& value);

// Writes a value from parse_exact_json() on one line, with its numbers as they were written.
std::string exact_json_text(const Json& value);

}  // namespace burro
