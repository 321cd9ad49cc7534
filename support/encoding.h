// Turns text in a named encoding into UTF-8, with the system's converter.
#pragma once

#include <string>

namespace burro {

// `encoding` is in lower case. Throws an InputError if it is unknown, or if the bytes are no text in it.
std::string converted_to_utf8(std::string bytes, const std::string& encoding);

}  // namespace burro
