#pragma once

#include <gmock/gmock.h>

#include <string>

namespace burro::test {

// Matches a function that throws an `Error` whose message holds `text`.
template <typename Error>
auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace burro::test
