// What compute capability 9.0 adds to mma_instructions.cl. A team is four neighbouring warps, which multiply together
// and need not wait for the result. OpenCL's assembler refuses these lines, so they are comments, which only the CUDA
// back end brings to life.
#define ON_SM_90A(line) "//sm_90a " line "\n"

// The address of the program's `launch_local_bytes`, which is a multiple of 1,024.
static inline uint launch_local_memory(void) {
  uint address;
  __asm__(ON_SM_90A("mov.u32 %0, launch_local;") : "=r"(address));
  return address;
}

// get_num_groups() would read a register that CUDA does not set.
static inline uint launched_groups(void) {
  uint groups;
  __asm__("mov.u32 %0, %%nctaid.x;" : "=r"(groups));
  return groups;
}

// A team gives up registers, or takes those that another has given up.
#define KEEP_REGISTERS(count) __asm__ volatile(ON_SM_90A("setmaxnreg.dec.sync.aligned.u32 %0;")::"n"(count))
#define TAKE_REGISTERS(count) __asm__ volatile(ON_SM_90A("setmaxnreg.inc.sync.aligned.u32 %0;")::"n"(count))

static inline void store_word_at(uint address, uint word) {
  __asm__ volatile("st.shared.b32 [%0], %1;" ::"r"(address), "r"(word) : "memory");
}

static inline uint load_word_at(uint address) {
  uint word;
  __asm__ volatile("ld.shared.b32 %0, [%1];" : "=r"(word) : "r"(address) : "memory");
  return word;
}

// A gate is 8 bytes of local memory. Each of its rounds ends after so many arrivals.
static inline void make_gate(uint gate, uint arrivals) {
  __asm__ volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(gate), "r"(arrivals) : "memory");
}

static inline void arrive_at(uint gate) {
  __asm__ volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(gate) : "memory");
}

static inline void arrive_after_copies(uint gate) {
  __asm__ volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(gate) : "memory");
}

// A gate knows only the parity of its round, so the round before must have ended. Round -1 always has.
static inline void wait_for_round(uint gate, uint round) {
  __asm__ volatile(
      ON_SM_90A("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }")::"r"(gate),
      "r"(round & 1)
      : "memory");
}

// Makes the copies that have ended visible to the products.
static inline void acquire_copies(void) {
  __asm__ volatile(ON_SM_90A("fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;")::: "memory");
}

static inline void begin_products(void) { __asm__ volatile(ON_SM_90A("wgmma.fence.sync.aligned;")::: "memory"); }

static inline void end_batch_of_products(void) {
  __asm__ volatile(ON_SM_90A("wgmma.commit_group.sync.aligned;")::: "memory");
}

#define WAIT_FOR_ALL_PRODUCTS_BUT(newest) \
  __asm__ volatile(ON_SM_90A("wgmma.wait_group.sync.aligned %0;")::"n"(newest) : "memory")

// Keeps the compiler from moving a use of these registers across any of the other instructions.
static inline uint4 pinned_quad(uint4 words) {
  uint x = words.x, y = words.y, z = words.z, w = words.w;
  __asm__ volatile("" : "+r"(x), "+r"(y), "+r"(z), "+r"(w)::"memory");
  return (uint4)(x, y, z, w);
}
static inline uint8 pinned(uint8 words) { return (uint8)(pinned_quad(words.lo), pinned_quad(words.hi)); }

// The assembler would compute an operand with one use between two products, and then run those one by one. This store,
// which never happens, is a second use.
static inline uint4 held_quad(uint4 words, uint zero) {
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %4, 0; @p st.shared.v4.b32 [%4], {%0, %1, %2, %3}; }" ::"r"(words.x),
                   "r"(words.y), "r"(words.z), "r"(words.w), "r"(zero));
  return words;
}
static inline uint8 held(uint8 words, uint zero) {
  return (uint8)(held_quad(words.lo, zero), held_quad(words.hi, zero));
}

// Begins what eight calls of add_matrix_product() do, for 64 lines at this address over 16. Those are `line_quads`
// quads apart, which is 4 or 8, and swizzled as by place_along_k().
__attribute__((always_inline)) static inline void start_products(uint4 m, uint n_in_quads, uint line_quads,
                                                                 uint4* sums) {
  const ulong lines = upsample((line_quads == 8 ? 1U : 2U) << 30 | 8 * line_quads, n_in_quads);
  uint s[32];
#pragma unroll
  for (uint i = 0; i < 8; ++i) {
    s[4 * i] = sums[i].x;
    s[4 * i + 1] = sums[i].y;
    s[4 * i + 2] = sums[i].z;
    s[4 * i + 3] = sums[i].w;
  }
#define FOUR(i) "+r"(s[i]), "+r"(s[i + 1]), "+r"(s[i + 2]), "+r"(s[i + 3])
  __asm__ volatile(
      ON_SM_90A("wgmma.mma_async.sync.aligned.m64n64k32.s32.s8.s8 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, "
                "%10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, "
                "%28, %29, %30, %31}, {%32, %33, %34, %35}, %36, 1;")
      : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
      : "r"(m.x), "r"(m.y), "r"(m.z), "r"(m.w), "l"(lines));
#pragma unroll
  for (uint i = 0; i < 8; ++i) sums[i] = (uint4)(s[4 * i], s[4 * i + 1], s[4 * i + 2], s[4 * i + 3]);
}
