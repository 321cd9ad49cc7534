// The kernels that walk whole paths, and those that build tables.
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
#include "kernels/collatz/cl/delay/score.cl"
#include "kernels/collatz/cl/delay/finish.cl"
#include "kernels/collatz/cl/descent/sieve.cl"
#include "kernels/collatz/cl/descent/converge_finish.cl"
#include "kernels/collatz/cl/descent/glide_finish.cl"
#include "kernels/collatz/cl/verify/list.cl"
#include "kernels/collatz/cl/verify/finish.cl"
};
// clang-format on

// The first of these builds that has enough limbs.
template <int Limbs, int... More>
CpuKernel first_to_hold(std::string_view name, unsigned limbs) {
  if constexpr (sizeof...(More) > 0) {
    if (limbs > Limbs) return first_to_hold<More...>(name, limbs);
  }
  using Program = WholePathProgram<Limbs>;
  if (name == "list_survivors") return ItemLoop<&Program::list_survivors>::run;
  if (name == "list_classes") return ItemLoop<&Program::list_classes>::run;
  if (name == "fill_lookahead") return ItemLoop<&Program::fill_lookahead>::run;
  if (name == "fill_windows") return ItemLoop<&Program::fill_windows>::run;
  if (name == "finish_delays") return ItemLoop<&Program::finish_delays>::run;
  if (name == "finish_paths") return ItemLoop<&Program::finish_paths>::run;
  if (name == "finish_glides") return ItemLoop<&Program::finish_glides>::run;
  if (name == "finish_part") return ItemLoop<&Program::finish_part>::run;
  return nullptr;
}

}  // namespace

CpuKernel whole_path_kernel(std::string_view name, unsigned limbs) {
  return first_to_hold<3, 4, 6, 9, 13, 18, kMaxLimbs>(name, limbs);
}

}  // namespace burro::collatz
