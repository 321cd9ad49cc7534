// Words that must come from a list.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace burro {

// `did you mean "stop"?`, or else the whole list, which must not be empty.
std::string suggestion(std::string_view typed, const std::vector<std::string_view>& known);

// The position of `typed`. Throws an InputError that reads: unknown goal "dealy"; did you mean "delay"?
std::size_t choice_among(std::string_view what, std::string_view typed, const std::vector<std::string_view>& choices);

}  // namespace burro
