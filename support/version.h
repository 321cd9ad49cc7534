#pragma once

#include <string_view>

namespace burro {

std::string_view program_version();

}  // namespace burro
