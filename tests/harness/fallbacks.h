// Burro drops a kernel that is wrong or does not build, and repeats work after a wrong answer or a refused launch. The
// result is then right, so a test of that alone would pass. Here each such fallback, in this process or in a child,
// fails the test that is running.
#pragma once

#include <string>

namespace burro::test {

// The running test spoils a kernel or a device on purpose.
void allow_fallbacks();

void expect_no_fallback_in(const std::string& log);

// From now on each test begins with fallbacks forbidden, and with this process's log watched.
void forbid_fallbacks();

}  // namespace burro::test
