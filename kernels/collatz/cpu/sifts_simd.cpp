// The sifts, for one instruction set. They gain from its bit instructions. Vectors were no faster than 64-bit
// words, since every jump of every path needs its own entry of the jump table.
#include "kernels/cpu/processor.h"
// clang-format off
#include "kernels/collatz/cpu/dialect.h"

#define LANES 4
#define ROUND kShape.round
#define BLOCKS_PER_ITEM kShape.blocks_per_item
#define FIRST_JUMPS int{kShape.first_jumps}
#define SECOND_JUMPS int{kShape.second_jumps}

namespace burro::collatz {
namespace {

template <int LIMBS>
struct DelaySift : WorkItem {
  static constexpr SiftShape kShape = kDelayShape;
#include "kernels/collatz/cl/limbs.cl"
#include "kernels/collatz/cl/jump.cl"
#include "kernels/collatz/cl/outbox.cl"
#include "kernels/collatz/cl/delay/score.cl"
#include "kernels/collatz/cl/delay/walk.cl"
#include "kernels/collatz/cl/delay/sift.cl"
};
#undef FIRST_LIMBS
#undef LANES
#define LANES 1

#define WORDS 8

template <int WATCHED_STAGES>
struct DescentSift : WorkItem {
  static constexpr SiftShape kShape = kDescentShape;
  static constexpr int LIMBS = LIMBS_FOR(SECOND_JUMPS * kJumpSteps + kShape.split);
#include "kernels/collatz/cl/limbs.cl"
#include "kernels/collatz/cl/jump.cl"
#include "kernels/collatz/cl/outbox.cl"
#include "kernels/collatz/cl/descent/interval_classes.cl"
#include "kernels/collatz/cl/descent/branch.cl"
#include "kernels/collatz/cl/descent/sift.cl"
};

struct PartSift : WorkItem {
  static constexpr SiftShape kShape = kDescentShape;
  static constexpr int LIMBS = LIMBS_FOR(SECOND_JUMPS * kJumpSteps + kShape.split);
  static constexpr int WATCHED_STAGES = 2;
#include "kernels/collatz/cl/limbs.cl"
#include "kernels/collatz/cl/jump.cl"
#include "kernels/collatz/cl/outbox.cl"
#include "kernels/collatz/cl/verify/classes.cl"
#include "kernels/collatz/cl/descent/branch.cl"
#include "kernels/collatz/cl/descent/sift.cl"
};
// clang-format on

// The build with at least so many limbs.
template <int Limbs = 4>
CpuKernel delay_sift(unsigned limbs) {
  if constexpr (Limbs < LIMBS_FOR(kDelayShape.second_jumps * kJumpSteps + 64)) {
    if (limbs > Limbs) return delay_sift<Limbs + 2>(limbs);
  }
  return ItemLoop<&DelaySift<Limbs>::sift_delays>::run;
}

template <typename Program>
CpuKernel only_build(unsigned /*limbs*/) {
  return ItemLoop<&Program::sift_paths>::run;
}

constexpr Sifts kSifts{delay_sift, only_build<DescentSift<2>>, only_build<DescentSift<0>>, only_build<PartSift>};

}  // namespace
}  // namespace burro::collatz

template <>
const burro::collatz::Sifts&
burro::cpu::built_for<burro::collatz::Sifts, burro::cpu::InstructionSet::BURRO_INSTRUCTION_SET>() {
  return collatz::kSifts;
}
