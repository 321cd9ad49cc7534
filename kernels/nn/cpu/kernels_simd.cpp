// Compiles the training kernels' own sources as C++, for one instruction set: in single lanes, in vectors of four for
// the smallest batches, and in the set's widest vectors.
#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#include "kernels/cpu/processor.h"
#include "kernels/nn/cl/math/exact_fma.h"
#include "kernels/nn/cpu/kernels.h"

#define VECTOR_KERNEL [[gnu::always_inline]] static inline
#define SCALAR_KERNEL VECTOR_KERNEL
#define kernel static
#define global
#define restrict __restrict
#define UNROLLED _Pragma("GCC unroll 32")
#define UNROLLED_BY_8
#define UNROLLED_FOR_LOADS

namespace burro::nn {
namespace {

using uchar = std::uint8_t;
using ulong = std::uint64_t;

// A row of A that is padding, or that of the biases.
struct ConstantRow {
  float values[kSlabDepth]{};

  consteval explicit ConstantRow(float value) {
    for (float& entry : values) entry = value;
  }
};
constexpr ConstantRow kZeros{0};

#define LANES 1
namespace scalar {
#include "kernels/nn/cpu/dialect.h"
#include "scalar_kernels.inc"
constexpr CpuBuild kBuild{LANES, kScalarKernels, apply_operations};
}  // namespace scalar
#undef LANES

#define LANES 4
namespace narrow {
#include "kernels/nn/cpu/vector_build.h"
}
#undef LANES

#ifdef __AVX2__
#ifdef __AVX512F__
#define LANES 16
#else
#define LANES 8
#endif
namespace wide {
#include "kernels/nn/cpu/vector_build.h"
}
#else
namespace wide = narrow;
#endif

constexpr CpuKernels kKernels{scalar::kBuild, narrow::kBuild, wide::kBuild};

}  // namespace
}  // namespace burro::nn

template <>
const burro::nn::CpuKernels&
burro::cpu::built_for<burro::nn::CpuKernels, burro::cpu::InstructionSet::BURRO_INSTRUCTION_SET>() {
  return nn::kKernels;
}
