// Typed access to the keys of a JSON object from parse_exact_json(). Every failure is an InputError that names the key.
// Each function that returns an optional returns nothing if the key is absent or null.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/big_int.h"
#include "workunits/json.h"

namespace burro {

// Returns null if the key is absent or null.
const Json* find_field(const Json& object, std::string_view key);

// Refuses a key that is not among `keys`, and suggests the nearest one.
void require_known_keys(const Json& object, const std::vector<std::string_view>& keys);

// Reads a JSON number, or a string that parse_whole_number() accepts.
// The error names `limit` if the number is too large to evaluate. The default is a search's limit, the highest of all.
std::optional<BigInt> whole_number_field(const Json& object, std::string_view key, std::string_view limit = "2^512");
// Reads a whole number from `least` to `most`.
std::optional<std::uint64_t> count_field(const Json& object, std::string_view key, std::uint64_t least,
                                         std::uint64_t most);

// Returns the position of the key's value among `choices`, ignoring letter case.
std::optional<std::size_t> choice_field(const Json& object, std::string_view key,
                                        const std::vector<std::string_view>& choices);

// Returns the fp32 nearest to a JSON number, or to a string such as "0.5" or "1/255", from `least` to `most`.
std::optional<float> float_field(const Json& object, std::string_view key, float least, float most);
std::optional<bool> flag_field(const Json& object, std::string_view key);
std::optional<std::string> text_field(const Json& object, std::string_view key);

}  // namespace burro
