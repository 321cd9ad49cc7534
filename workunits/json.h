#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>

namespace burro {

// Objects keep their keys sorted, which canonical bytes rely on.
using Json = nlohmann::json;

// For numbers from a file: get<>() would cast -1 or 1e99 without a word. Throws Json::exception, as at() does.
std::uint64_t natural_in(const Json& value);

}  // namespace burro
