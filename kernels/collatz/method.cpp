#include "kernels/collatz/method.h"

namespace burro::collatz {

const Method& method_of(Goal goal) {
  static const std::array<Method, kGoalNames.size()> methods{delay_method(), converge_method(), glide_method(),
                                                             verify_method()};
  return methods.at(static_cast<std::size_t>(goal));
}

unsigned watched_stages(const SearchSpec& spec, const Tuning& tuning) {
  const unsigned least = method_of(spec.goal).watched_stages;
  return least == 1 && spec.min_rise < tuning.least_blind_rise ? 2 : least;
}

unsigned bits_of_whole_path(const SearchSpec& spec, const Tuning& tuning) {
  return bit_length(spec.stop) * tuning.growth_percent / 100 + kJumpSteps;
}

}  // namespace burro::collatz
