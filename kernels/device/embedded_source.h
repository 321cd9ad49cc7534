#pragma once

#include <string_view>

namespace burro {

// The text of a kernel file, such as "collatz/cl/jump.cl", as it was at build time.
std::string_view embedded_source(std::string_view name);

}  // namespace burro
