#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace burro {

// Objects keep their keys sorted, which canonical bytes rely on.
using Json = nlohmann::json;

inline constexpr std::size_t kMaxJsonDepth = 32;

// For JSON that a program wrote: a result, a model's header, a cell of a database. Throws an InputError with the cause,
// and builds nothing of a text that is nested too deeply.
Json parse_stored_json(std::string_view text);

// Throws Json::exception unless the value is a list: iterating over a number or an object would not.
const Json& list_in(const Json& value);

// For numbers from a file: get<>() would cast -1 or 1e99 without a word. Throws Json::exception, as at() does.
std::uint64_t natural_in(const Json& value);

}  // namespace burro
