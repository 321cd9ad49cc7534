// Burro drops a kernel that is wrong or does not build, and gets the right answer from a slower one. So a test of the
// answer alone would pass. Here each such fallback, in this process or in a child, fails the test that is running.
#pragma once

#include <string>
#include <vector>

namespace burro::test {

// The running test spoils a kernel on purpose.
void allow_fallbacks();
// Does that if a child's environment plays a fault of faulty_opencl.cpp that spoils kernels.
void allow_fallbacks_of(const std::vector<std::string>& environment);

void expect_no_fallback_in(const std::string& log);

// From now on each test begins with fallbacks forbidden, and with this process's log watched.
void forbid_fallbacks();

}  // namespace burro::test
