// The rest of the kernels' words, for the twin. It defines OpenCL's keywords away, so include it last.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/nn/cl/lane_loop.h"
#include "kernels/nn/exact_math.h"

#define VECTOR_KERNEL static
#define SCALAR_KERNEL static
#define global
#define restrict __restrict
#define UNROLLED_BY_8
#define UNROLLED_FOR_LOADS
#pragma GCC diagnostic ignored "-Wunused-parameter"

namespace burro::nn {

inline uint min(uint a, uint b) { return std::min(a, b); }
inline uint max(uint a, uint b) { return std::max(a, b); }
inline uint mul_hi(uint a, uint b) { return high_product(a, b); }
inline void atomic_min(uint* place, uint value) { *place = min(*place, value); }
inline void atomic_max(uint* place, uint value) { *place = max(*place, value); }
inline uint atomic_add(uint* place, uint value) { return std::exchange(*place, *place + value); }

inline Real load(const float* values, uint index) { return values[index]; }
inline void store(Real value, float* values, uint index) { values[index] = value; }
inline Word load_bytes(const uchar* bytes, uint index) { return bytes[index]; }
inline void store_bytes(Word word, uchar* bytes, uint index) { bytes[index] = static_cast<uchar>(word); }
inline Real load_batch(ConstBatch batch, uint index) {
  if (!batch.holds_halves) return reinterpret_cast<const float*>(batch.bytes)[index];
  return from_bits(Word{reinterpret_cast<const std::uint16_t*>(batch.bytes)[index]} << 16);
}
inline float value_in(ConstBatch batch, uint index) { return load_batch(batch, index); }
inline void store_upper_halves(Word bits, Batch batch, uint index) {
  reinterpret_cast<std::uint16_t*>(batch.bytes)[index] = static_cast<std::uint16_t>(bits >> 16);
}
inline uint lane_of(Word word, uint /*lane*/) { return word; }
inline Real from_signed(Word number) { return static_cast<Real>(to_int(number)); }
inline uint first_lane(const Launch& launch) { return launch.first; }
inline Word count_from(uint first) { return first; }
inline bool any_at_least(Word words, uint limit) { return words >= limit; }

#include "kernels/nn/cl/common.cl"
#include "kernels/nn/cl/losses/softmax.cl"
#include "kernels/nn/cl/rounding/scales.cl"
// It needs the scales.
#include "kernels/nn/cl/attention/bytes.cl"

}  // namespace burro::nn
