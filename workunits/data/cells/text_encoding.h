// Turns a file's text into UTF-8.
#pragma once

#include <optional>
#include <string>

#include "support/input_file.h"

namespace burro {

inline constexpr std::string_view kNameTheEncoding = R"(name the file's encoding, as in "encoding": "windows-1252")";

bool is_utf8(std::string_view text);

// Without an `encoding`, the bytes stay as they are unless UTF-16's byte-order mark leads.
std::string in_utf8(std::string bytes, const std::optional<std::string>& encoding, const InputFile& file);

}  // namespace burro
