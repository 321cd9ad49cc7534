// The state of a search, as CBOR.
#pragma once

#include <string>
#include <string_view>

#include "support/big_int.h"
#include "workunits/json.h"

namespace burro::collatz {

// As a big-endian string of bytes.
Json pack_value(const BigInt& value);
BigInt unpack_value(const Json& packed);

std::string pack_state(const Json& state);
// Gives null, or throws a Json::exception, if the bytes are no CBOR or nest too deeply.
Json unpack_state(std::string_view bytes);

[[noreturn]] void refuse_state();

}  // namespace burro::collatz
