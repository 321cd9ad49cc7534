#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace burro {

inline constexpr std::size_t kSha256Digits = 64;

// The digest in lower-case hexadecimal.
std::string sha256(std::string_view bytes);

}  // namespace burro
