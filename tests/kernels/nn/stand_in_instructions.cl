// The GPU makers' integer instructions in plain OpenCL C, as their manuals define them, so that Oclgrind can run
// the kernels that use them. A warp exchanges its values through global memory.
#define BURRO_KERNELS_NN_CL_MMA_INSTRUCTIONS_CL

static inline int dot_of_bytes(uint a, uint b) {
  const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
  return products.x + products.y + products.z + products.w;
}

#define __builtin_amdgcn_sdot4(a, b, sum, saturates) ((sum) + dot_of_bytes(a, b))

#if defined(STAGE_DEPTH) || defined(BACKWARD)
// By work-group and work-item. OpenCL 1.2 has no global variables, but Oclgrind keeps its constants in that memory.
constant uint exchanged[16][256][7] = {1};

static inline global uint* of_lane(uint lane) {
  return (global uint*)(size_t)exchanged[get_group_id(0)][get_local_id(0) / 32 * 32 + lane];
}
static inline global uint* own_words(void) { return of_lane(get_local_id(0) % 32); }

// Oclgrind names a buffer in the upper half of an address. These kernels have only one in local memory.
static inline uint local_address(local const uint4* place) {
  own_words()[6] = (size_t)place >> 32;
  return (uint)(size_t)place;
}
static inline local uint4* quad_at(uint address) { return (local uint4*)((size_t)own_words()[6] << 32 | address); }

static inline void start_copy(uint to, global const float* values, int index) {
  *quad_at(to) = index < 0 ? (uint4)(0) : *(global const uint4*)(values + index);
}
static inline void end_batch_of_copies(void) {}
static inline void wait_for_all_copies(void) {}
static inline void wait_for_all_but_newest_batch(void) {}
static inline uint4 load_quad_at(uint address) { return *quad_at(address); }

static inline uint4 load_fragments(uint line) {
  vstore4(*quad_at(line), 0, own_words());
  barrier(CLK_GLOBAL_MEM_FENCE);
  const uint g = get_local_id(0) % 32 / 4;
  const uint t = get_local_id(0) % 4;
  const uint4 parts = (uint4)(of_lane(g)[t], of_lane(8 + g)[t], of_lane(16 + g)[t], of_lane(24 + g)[t]);
  barrier(CLK_GLOBAL_MEM_FENCE);
  return parts;
}

// A byte with its top bit set is 256 more as an unsigned one.
static inline uint sum_of_lines(uint m, uint n, bool is_signed) {
  int sum = 0;
  for (uint word = 0; word < 8; ++word) {
    const uint a = of_lane(m % 8 * 4 + word % 4)[m / 8 + word / 4 * 2];
    const uint b = of_lane(4 * n + word % 4)[4 + word / 4];
    sum += dot_of_bytes(a, b) + (is_signed ? 0 : 256 * dot_of_bytes(a >> 7 & 0x01010101U, b));
  }
  return sum;
}

static inline uint4 product_of_lines(uint4 m, uint2 n, bool is_signed) {
  vstore4(m, 0, own_words());
  vstore2(n, 2, own_words());
  barrier(CLK_GLOBAL_MEM_FENCE);
  const uint g = get_local_id(0) % 32 / 4;
  const uint t = get_local_id(0) % 4;
  const uint4 sums = (uint4)(sum_of_lines(g, 2 * t, is_signed), sum_of_lines(g, 2 * t + 1, is_signed),
                             sum_of_lines(g + 8, 2 * t, is_signed), sum_of_lines(g + 8, 2 * t + 1, is_signed));
  barrier(CLK_GLOBAL_MEM_FENCE);
  return sums;
}

static inline uint4 add_matrix_product(uint4 m, uint2 n, uint4 sums) { return sums + product_of_lines(m, n, true); }
static inline uint4 add_unsigned_product(uint4 m, uint2 n, uint4 sums) { return sums + product_of_lines(m, n, false); }

static inline float value_of_lane(float value, uint lane) {
  own_words()[0] = as_uint(value);
  barrier(CLK_GLOBAL_MEM_FENCE);
  const uint other = of_lane(lane)[0];
  barrier(CLK_GLOBAL_MEM_FENCE);
  return as_float(other);
}

static inline uint exchanged_with(uint word, uint bits) {
  return as_uint(value_of_lane(as_float(word), get_local_id(0) % 32 ^ bits));
}

static inline uint add_bytes(uint word, uint sum) { return sum + dot_of_bytes(word, 0x01010101U); }
static inline float2 poisoned_by(float4 values, float2 poison) { return poison + 0 * values.lo + 0 * values.hi; }
#define store_if(is_inside, values, place) \
  if (is_inside) store_batch(values, place, 0)

static inline uint pair_of_halves(float2 values) {
  const uint2 bits = as_uint2(values) + 0x7FFFU + (as_uint2(values) >> 16 & 1U);
  return bits.x >> 16 | (bits.y & 0xFFFF0000U);
}

static inline uint low_bytes_of(uint4 words) { return as_uint(convert_uchar4(words & 0xFFU)); }
#endif
