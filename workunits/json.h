#pragma once

#include <nlohmann/json_fwd.hpp>

namespace burro {

// Objects keep their keys sorted, which canonical bytes rely on.
using Json = nlohmann::json;

}  // namespace burro
