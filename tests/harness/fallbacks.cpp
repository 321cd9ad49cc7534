#include "tests/harness/fallbacks.h"

#include <gtest/gtest.h>

#include <atomic>
#include <sstream>

#include "support/log.h"

namespace burro::test {
namespace {

std::atomic<bool> fallbacks_are_allowed = false;

bool tells_of_fallback(const std::string& line) {
  const auto has = [&](std::string_view words) { return line.find(words) != std::string::npos; };
  // Mesa's fma really does misround.
  return has("dropping the ") || has("Going back to the last checked state") || has("Trying again with smaller") ||
         (has("fma misrounds") && !has("llvmpipe"));
}

class FallbackListener final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    fallbacks_are_allowed = false;
    log::set_editor([](std::string_view line, log::Line kind) -> std::optional<std::string> {
      if (kind == log::Line::kWarning) expect_no_fallback_in(std::string{line});
      if (line.starts_with("Epoch ")) return std::nullopt;  // thousands of these would bury a failure
      return std::string{line};
    });
  }
};

}  // namespace

void allow_fallbacks() { fallbacks_are_allowed = true; }

void expect_no_fallback_in(const std::string& log) {
  std::istringstream lines{log};
  for (std::string line; !fallbacks_are_allowed && std::getline(lines, line);) {
    if (tells_of_fallback(line)) ADD_FAILURE() << "an unexpected fallback: " << line;
  }
}

void forbid_fallbacks() { testing::UnitTest::GetInstance()->listeners().Append(new FallbackListener); }

}  // namespace burro::test
