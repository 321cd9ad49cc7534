// Variables in a sweep's netdef. The key "net.width" of a setting fills each <width>, <4*width> and <width/64>.
#pragma once

#include "workunits/json.h"

namespace burro::server {

inline constexpr std::string_view kNetVariablePrefix = "net.";

// Throws an InputError if a variable has no value, or the setting has one that the netdef never uses.
std::string with_net_variables(const std::string& netdef, const Json& setting);

}  // namespace burro::server
