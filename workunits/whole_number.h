#pragma once

#include <string_view>

#include "support/big_int.h"
#include "support/errors.h"

namespace burro {

inline constexpr std::size_t kMaxNumberLength = 1000;  // characters
inline constexpr unsigned kMaxNumberBits = 4096;       // of any intermediate value

// A value exceeded kMaxNumberBits. A caller that has a lower limit should name that in its message.
struct HugeNumberError : InputError {
  using InputError::InputError;
};

// Reads "1000", "1,000,000", "1_000", "1.5e12", "0xff", or such numbers joined by + - * ^ as in "3 * 2^38 - 1".
// Throws an InputError for anything else, and for a number that is not whole or could be read in two ways.
BigInt parse_whole_number(std::string_view text);

// Reads a JSON number, in which "1.000" can only mean one.
BigInt parse_whole_json_number(std::string_view text);

}  // namespace burro
