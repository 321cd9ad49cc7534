// The instructions of NVIDIA's tensor cores, from compute capability 8.0 on, as inline PTX. A warp is 32 work-items
// that run each of them together. Its work-item 4g + t is member t of group g.
#ifndef BURRO_KERNELS_NN_CL_MMA_INSTRUCTIONS_CL
#define BURRO_KERNELS_NN_CL_MMA_INSTRUCTIONS_CL

static inline uint local_address(local const uint4* place) { return (uint)(size_t)place; }

// Begins to copy four words, or zeros if the index is negative. The last operand is the bytes to read. A predicate in
// its place would need PTX 7.5, and the first drivers with these tensor cores have 7.0.
static inline void start_copy(local uint4* to, global const float* values, int index) {
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(local_address(to)),
                   "l"((ulong)(values + index)), "r"(index < 0 ? 0 : 16)
                   : "memory");
}

static inline void end_batch_of_copies(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }

static inline void wait_for_all_copies(void) { __asm__ volatile("cp.async.wait_all;" ::: "memory"); }

#ifdef STAGES
static inline void wait_for_all_but_newest_batches(void) {
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
}
#endif

// Each work-item names a line of four words. Part i of the result is word t of the line that work-item 8i + g named.
static inline uint4 load_fragments(local const uint4* line) {
  uint x, y, z, w;
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                   : "r"(local_address(line))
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

// The word of the work-item whose number differs from the own in these bits.
static inline uint exchanged_with(uint word, uint bits) {
  uint other;
  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(word), "r"(bits));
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
