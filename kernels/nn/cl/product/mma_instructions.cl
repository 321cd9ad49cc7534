// The instructions of NVIDIA's tensor cores, from compute capability 8.0 on, as inline PTX. A warp is 32 work-items
// that run each of them together. Its work-item 4g + t is member t of group g.
#ifndef BURRO_KERNELS_NN_CL_MMA_INSTRUCTIONS_CL
#define BURRO_KERNELS_NN_CL_MMA_INSTRUCTIONS_CL

// Local memory is addressed in bytes and in 32 bits. From pointers, NVIDIA's compiler makes sums of 64.
static inline uint local_address(local const uint4* place) { return (uint)(size_t)place; }

// Begins to copy four words, or zeros if the index is negative. The last operand is the bytes to read. A predicate in
// its place would need PTX 7.5, and the first drivers with these tensor cores have 7.0.
static inline void start_copy(uint to, global const float* values, int index) {
  __asm__ volatile(
      "{ .reg .pred p; .reg .b32 n; .reg .b64 from; setp.lt.s32 p, %2, 0; selp.b32 n, 0, 16, p;"
      "mad.wide.s32 from, %2, 4, %1; cp.async.cg.shared.global [%0], [from], 16, n; }" ::"r"(to),
      "l"((ulong)values), "r"(index)
      : "memory");
}

static inline void end_batch_of_copies(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }

static inline void wait_for_all_copies(void) { __asm__ volatile("cp.async.wait_all;" ::: "memory"); }

static inline void wait_for_all_but_newest_batch(void) { __asm__ volatile("cp.async.wait_group 1;" ::: "memory"); }

static inline uint4 load_quad_at(uint address) {
  uint x, y, z, w;
  __asm__ volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                   : "r"(address)
                   : "memory");
  return (uint4)(x, y, z, w);
}

// Each work-item names a line of four words. Part i of the result is word t of the line that work-item 8i + g named.
static inline uint4 load_fragments(uint line) {
  uint x, y, z, w;
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                   : "r"(line)
                   : "memory");
  return (uint4)(x, y, z, w);
}

// Adds the product of 16 lines `m` and 8 lines `n`, of 8 words each. As (line, word), m holds (g, t), (g + 8, t),
// (g, t + 4) and (g + 8, t + 4), and n holds (g, t) and (g, t + 4). As (line of m, line of n), the sums are (g, 2t),
// (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1).
static inline uint4 add_matrix_product(uint4 m, uint2 n, uint4 sums) {
  uint x = sums.x, y = sums.y, z = sums.z, w = sums.w;
  __asm__ volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(x), "+r"(y), "+r"(z), "+r"(w)
      : "r"(m.x), "r"(m.y), "r"(m.z), "r"(m.w), "r"(n.x), "r"(n.y));
  return (uint4)(x, y, z, w);
}

// The same where the bytes of `m` run from 0 to 255.
static inline uint4 add_unsigned_product(uint4 m, uint2 n, uint4 sums) {
  uint x = sums.x, y = sums.y, z = sums.z, w = sums.w;
  __asm__ volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(x), "+r"(y), "+r"(z), "+r"(w)
      : "r"(m.x), "r"(m.y), "r"(m.z), "r"(m.w), "r"(n.x), "r"(n.y));
  return (uint4)(x, y, z, w);
}

// The poison becomes a NaN if a value is not finite. The compiler would put off plain code, and keep all the values.
static inline float2 poisoned_by(float4 values, float2 poison) {
  float x = poison.x, y = poison.y;
  __asm__ volatile(
      "fma.rn.f32 %0, %2, 0f00000000, %0; fma.rn.f32 %1, %3, 0f00000000, %1;"
      "fma.rn.f32 %0, %4, 0f00000000, %0; fma.rn.f32 %1, %5, 0f00000000, %1;"
      : "+f"(x), "+f"(y)
      : "f"(values.x), "f"(values.y), "f"(values.z), "f"(values.w));
  return (float2)(x, y);
}

// Does what store_batch() does. A branch around it would keep the assembler from mixing it with the work for the next.
static inline void store_if(bool is_inside, float4 values, Batch place) {
#if HALVES
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.v2.b32 [%1], {%2, %3}; }" ::"r"((uint)is_inside),
                   "l"((ulong)place), "r"(pair_of_halves(values.lo)), "r"(pair_of_halves(values.hi)));
#else
  __asm__ volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.v4.f32 [%1], {%2, %3, %4, %5}; }" ::"r"((uint)is_inside),
      "l"((ulong)place), "f"(values.x), "f"(values.y), "f"(values.z), "f"(values.w));
#endif
}

// Adds a word's four signed bytes.
static inline uint add_bytes(uint word, uint sum) {
  __asm__("dp4a.s32.s32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(word));
  return sum;
}

// The word of the work-item whose number differs from the own in these bits.
static inline uint exchanged_with(uint word, uint bits) {
  uint other;
  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(word), "r"(bits));
  return other;
}

static inline float value_of_lane(float value, uint lane) {
  float other;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(lane));
  return other;
}

static inline uint low_bytes_of(uint4 words) {
  uint packed;
  __asm__(
      "{ .reg .b32 low, high; prmt.b32 low, %1, %2, 0x40; prmt.b32 high, %3, %4, 0x40; prmt.b32 %0, low, high, 0x5410; "
      "}"
      : "=r"(packed)
      : "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w));
  return packed;
}

#endif

#define INLINE __attribute__((always_inline)) static inline

static inline uint own_group(void) { return (uint)get_local_id(0) % 32 / 4; }
static inline uint own_member(void) { return (uint)get_local_id(0) % 4; }

static inline uint total_of_group(uint own) {
  const uint pair = own + exchanged_with(own, 1);
  return pair + exchanged_with(pair, 2);
}
