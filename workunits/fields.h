// Typed access to the keys of a JSON object from parse_exact_json(). Every failure is an InputError that names the key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/big_int.h"
#include "workunits/json.h"

namespace burro {

// Null if the key is absent or null.
const Json* find_field(const Json& object, std::string_view key);

// Refuses any other key, and suggests the nearest.
void require_known_keys(const Json& object, const std::vector<std::string_view>& keys);

// A JSON number, or a string for parse_whole_number(). Nothing if the key is absent or null.
// `limit` is named if the number is too large even to work out. By default it is that of a search, the highest of all.
std::optional<BigInt> whole_number_field(const Json& object, std::string_view key, std::string_view limit = "2^512");
// The same, from `least` to `most`.
std::optional<std::uint64_t> count_field(const Json& object, std::string_view key, std::uint64_t least,
                                         std::uint64_t most);

// The position of the key's value among `choices`, in any letter case. Nothing if the key is absent or null.
std::optional<std::size_t> choice_field(const Json& object, std::string_view key,
                                        const std::vector<std::string_view>& choices);

// These too give nothing if the key is absent or null.
// The fp32 nearest to a JSON number, or to a string such as "0.5" or "1/255", from `least` to `most`.
std::optional<float> float_field(const Json& object, std::string_view key, float least, float most);
std::optional<bool> flag_field(const Json& object, std::string_view key);
std::optional<std::string> text_field(const Json& object, std::string_view key);

}  // namespace burro
