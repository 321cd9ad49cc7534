// Every kernel that takes vectors, in one width: kBuild. It is included once for each LANES, in a namespace of its own.
#include "kernels/nn/cpu/dialect.h"
#include "vector_kernels.inc"

// A tile of C fills most of the vector registers: x86 has 16, or 32 with AVX-512, and NEON has 32.
#ifdef __aarch64__
constexpr uint kTileRows = 6, kTileVectors = 4;
#else
constexpr uint kTileRows = LANES == 16 ? 8 : 6, kTileVectors = 2;
#endif
constexpr uint kBlockVectors = kBlockColumns / LANES;
constexpr uint kTiles = kBlockVectors / kTileVectors;
constexpr uint kPackedRows = 8;  // a tile's rows, rounded up so that one move copies them

// The spare line of each panel keeps the panels out of each other's cache sets.
using PackedRow = float[kSlabDepth + 16];
struct Scratch {
  Real b[kTiles][kSlabDepth + 1][kTileVectors];
  float a[kMostBlockRows / kTileRows][kSlabDepth + 2][kPackedRows];
  Real totals[kMostBlockRows][kBlockVectors];
  PackedRow rows[32];  // these two are for packed_rows.h
  Word excess[kBlockVectors];
};
static_assert(sizeof(Scratch) <= kScratchBytes);

template <uint Odd, std::size_t... Lane>
static inline Real every_other(Real first, Real second, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(first, second, (2 * Lane + Odd)...);
}

// Each shuffle moves the lowest bit of a value's place in the square to the top.
static inline void transpose(Real* square) {
  UNROLLED
  for (uint shuffle = 0; 1U << shuffle < LANES; ++shuffle) {
    Real next[LANES];
    UNROLLED
    for (uint i = 0; i < LANES / 2; ++i) {
      next[i] = every_other<0>(square[2 * i], square[2 * i + 1], std::make_index_sequence<LANES>{});
      next[i + LANES / 2] = every_other<1>(square[2 * i], square[2 * i + 1], std::make_index_sequence<LANES>{});
    }
    UNROLLED
    for (uint i = 0; i < LANES; ++i) square[i] = next[i];
  }
}

#define INTEGER 0
namespace floats {
static inline Real multiply_add(Real a, Real b, Real sum) { return fma(a, b, sum); }
#include "kernels/nn/cpu/directions.h"
}  // namespace floats
#undef INTEGER

#define INTEGER 1
namespace integers {
static inline Real multiply_add(Real a, Real b, Real sum) {
  return from_bits(bits_of(sum) + __builtin_bit_cast(Word, dots_of(a, b)));
}
#include "kernels/nn/cpu/directions.h"
}  // namespace integers

#if LANES == 16
static inline Real multiply_add(Real a, Real b, Real sum) {
  return from_bits(add_unsigned_dots(bits_of(a), bits_of(b), bits_of(sum)));
}

// The operand of ldtilecfg.
constexpr struct {
  uchar palette = 1;
  uchar reserved[15]{};
  std::uint16_t row_bytes[16]{64, 64, 64, 64, 64, 64, 64, 64};
  uchar rows[16]{16, 16, 16, 16, 16, 16, 16, 16};
} kWholeTiles;

#define PACKS_ROWS
#define USES_AMX 0
namespace vnni {
#include "kernels/nn/cpu/directions.h"
}
#undef USES_AMX
#define USES_AMX 1
namespace amx {
#include "kernels/nn/cpu/directions.h"
}
#undef USES_AMX
#undef PACKS_ROWS
#else
namespace vnni = integers;
namespace amx = integers;
#endif
#undef INTEGER

constexpr CpuBuild kBuild{LANES,           kVectorKernels, apply_operations, floats::kProducts, integers::kProducts,
                          vnni::kProducts, amx::kProducts};
