// What a search looks for. Two tables say the rest: method.h how each goal is searched, and the worker's goal_type.h
// what its units and results are.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace burro::collatz {

enum class Goal : std::uint8_t { kDelay, kConverge, kGlide, kVerify };

inline constexpr std::array<std::string_view, 4> kGoalNames{"delay", "converge", "glide", "verify"};

constexpr std::string_view name_of(Goal goal) { return kGoalNames.at(static_cast<std::size_t>(goal)); }

}  // namespace burro::collatz
