// Property tests with RapidCheck, whose heavy headers stay behind this one.
// The seed is fixed; RC_PARAMS="seed=N" tries other cases.
#pragma once

#include <cstdint>
#include <functional>

namespace burro::test {

// Runs `property` on so many cases. It draws its inputs with pick(), and judges with GoogleTest's assertions.
// A failing case is shrunk before it is reported.
void check_property(int cases, const std::function<void()>& property);

// Any number from `least` to `most`, both included.
std::uint64_t pick(std::uint64_t least, std::uint64_t most);

inline unsigned pick_small(unsigned least, unsigned most) { return static_cast<unsigned>(pick(least, most)); }

}  // namespace burro::test
