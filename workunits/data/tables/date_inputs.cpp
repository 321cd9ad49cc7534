#include "workunits/data/tables/date_inputs.h"

#include <algorithm>
#include <cmath>

#include "kernels/nn/exact_math.h"

namespace burro {
namespace {

// From 0 to 1. The remainder is exact, so every machine gets the same bits.
double phase_in(Cycle cycle, double moment) {
  const double phase = std::fmod(moment, seconds_of(cycle)) / seconds_of(cycle);
  return phase < 0 ? phase + 1 : phase;
}

// Training must have gone round the cycle, or a later date would fall on a part of it that the net never saw. And the
// samples must lie close enough to follow it: the first days of months say nothing about weeks.
bool shows_cycle(const std::vector<double>& moments, Cycle cycle) {
  const double period = seconds_of(cycle);
  const auto are_close = [&](double earlier, double later) {
    return later > earlier && later - earlier < 0.6 * period;
  };
  const auto has_other_phase = [&](double moment) {
    return std::fmod(moment, seconds_of(Cycle::kDay)) != std::fmod(moments[0], seconds_of(Cycle::kDay));
  };
  const bool is_followed = cycle == Cycle::kDay ? std::ranges::any_of(moments, has_other_phase)
                                                : std::ranges::adjacent_find(moments, are_close) != moments.end();
  return is_followed && moments.back() - moments.front() >= 0.9 * period;
}

}  // namespace

DateInputs fitted_date_inputs(std::vector<double> moments, bool is_clock) {
  std::ranges::sort(moments);
  const double span = moments.back() - moments.front();
  DateInputs dates{
      .middle = moments[moments.size() / 2], .span = span > 0 ? span : seconds_of(Cycle::kYear), .is_clock = is_clock};
  for (const Cycle cycle : {Cycle::kDay, Cycle::kWeek, Cycle::kYear}) {
    if (is_clock ? cycle == Cycle::kDay : shows_cycle(moments, cycle)) dates.cycles.push_back(cycle);
  }
  return dates;
}

void append_date_inputs(double moment, const DateInputs& dates, std::vector<float>& inputs) {
  inputs.push_back(static_cast<float>((moment - dates.middle) / dates.span));
  for (const Cycle cycle : dates.cycles) {
    const double phase = phase_in(cycle, moment);
    for (const double turns : {phase, phase < 0.25 ? phase + 0.75 : phase - 0.25})
      inputs.push_back(nn::cosine_of_turns(static_cast<float>(turns)));
  }
}

}  // namespace burro
