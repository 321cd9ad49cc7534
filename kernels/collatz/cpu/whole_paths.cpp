// The kernels that walk whole paths, and those that build the descent sieve.
#include "kernels/collatz/cpu/dialect.h"

#define LANES 1

namespace burro::collatz {
namespace {

// clang-format off
template <int LIMBS>
struct WholePathProgram : WorkItem {
#include "kernels/collatz/cl/limbs.cl"
#include "kernels/collatz/cl/jump.cl"
#include "kernels/collatz/cl/outbox.cl"
#include "kernels/collatz/cl/delay_score.cl"
#include "kernels/collatz/cl/delay_finish.cl"
#include "kernels/collatz/cl/descent_sieve.cl"
#include "kernels/collatz/cl/converge_finish.cl"
#include "kernels/collatz/cl/glide_finish.cl"
};
// clang-format on

// The first of these builds that has enough limbs.
template <int Limbs, int... More>
WholePaths first_to_hold(unsigned limbs) {
  if constexpr (sizeof...(More) > 0) {
    if (limbs > Limbs) return first_to_hold<More...>(limbs);
  }
  using Program = WholePathProgram<Limbs>;
  return {ItemLoop<&Program::fill_windows>::run,   ItemLoop<&Program::finish_delays>::run,
          ItemLoop<&Program::list_survivors>::run, ItemLoop<&Program::fill_lookahead>::run,
          ItemLoop<&Program::finish_paths>::run,   ItemLoop<&Program::finish_glides>::run};
}

}  // namespace

WholePaths whole_paths(unsigned limbs) { return first_to_hold<3, 4, 6, 9, 13, 18, kMaxLimbs>(limbs); }

}  // namespace burro::collatz
