// Nothing but fma, on independent chains in registers: what a matrix product is measured against.
//
// Defines  PEAK_LANES: of a vector. CHAINS. STEPS: the fma of each chain in one iteration of the loop.
#if PEAK_LANES == 1
typedef float Chain;
#define AS_INTEGERS as_int
#else
typedef JOIN_VALUES(float, PEAK_LANES) Chain;
#define AS_INTEGERS JOIN_VALUES(as_int, PEAK_LANES)
#endif

kernel void peak(uint turns, float factor, global Chain* out) {
  Chain chains[CHAINS];
#pragma unroll
  for (uint i = 0; i < CHAINS; ++i) chains[i] = out[0] + (float)(get_global_id(0) + i);
#pragma unroll 1
  for (uint turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (uint i = 0; i < CHAINS * STEPS; ++i) chains[i % CHAINS] = fma(chains[i % CHAINS], (Chain)(factor), (Chain)(1));
  }
  Chain sum = 0;
#pragma unroll
  for (uint i = 0; i < CHAINS; ++i) sum += chains[i];
  if (any(AS_INTEGERS(sum))) out[0] = sum;  // no sign bit is ever set, but the compiler cannot know
}
