#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace burro {

// Objects keep their keys sorted, which canonical bytes rely on.
using Json = nlohmann::json;

inline constexpr std::size_t kMaxJsonDepth = 32;

// Parses JSON that a program wrote, such as a result or a model's header. Throws an InputError with the cause.
// The depth of nesting is checked before any value is built.
Json parse_stored_json(std::string_view text);

// Throws Json::exception unless the value is a list: iterating over a number or an object would not.
const Json& list_in(const Json& value);

// Throws Json::exception unless the value is an unsigned integer: get<>() would silently cast -1 or 1e99.
std::uint64_t natural_in(const Json& value);

}  // namespace burro
