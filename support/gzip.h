#pragma once

#include <string>
#include <string_view>

namespace burro {

inline bool is_gzipped(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string gzipped(std::string_view bytes);

}  // namespace burro
