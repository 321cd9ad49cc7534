// Numbers and words as people read and type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/clock.h"

namespace burro {

std::string format_bytes(std::uint64_t bytes);  // "48 KiB", "79.2 GiB"
std::string format_duration(Seconds duration);  // "0.82 s", "3 min 05 s", "2 d 04 h"
std::string format_magnitude(double value);     // "824", "8.25e11"
std::string format_count(double value);         // "0.25", "4.2", "61200"

std::string lower_case(std::string_view text);
std::string trimmed(std::string_view text);
// Unicode's NFC, in which an accent is one with its letter wherever it can be. Text that is no UTF-8 stays as it is.
std::string composed(std::string_view text);
// The same for words that differ only in letter case, in the width of their letters, or by a full stop at the end.
std::string folded(std::string_view text);
// Joins the first `most` items, and counts the rest: "a, b and 3 more".
std::string listed(const std::vector<std::string>& items, std::size_t most = 8);

// Replaces all that could steer a terminal, forge a line of a log or reorder text on a screen with an escape: \u001b
// for a character, which means the same within a string of JSON or Python, and \xff for a byte that is no UTF-8.
enum class Newlines : std::uint8_t { kEscape, kKeep };
std::string visible(std::string_view text, Newlines newlines = Newlines::kEscape);

// In quotes, shortened, and without control characters: safe to echo in a message.
std::string excerpt(std::string_view text);

}  // namespace burro
