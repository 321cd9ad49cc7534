// Finds which starts of a class are worth walking: those that count, and that the look-ahead does not show to fall.
//
// Maths       After the sieve, the starts of a class have the values x + 3^c h, one for each block h. The next `split`
//             parities depend on h modulo 2^split, so they cut the class into "branches", whose starts are 2^split
//             blocks apart. A Fork takes those steps once for a whole branch, and the look-ahead goes on from there.
//             A branch's starts are consecutive bits of the look-ahead's table (see sieve.cl).
// Defines     WORDS, even and at most 8: a "span" is 32 * WORDS starts of one branch, whose bits are read at once.

#define SPAN (32 * WORDS)
#define SECOND_LIMBS LIMBS_FOR(SECOND_JUMPS* kJumpSteps)

// The starts of a class in some consecutive blocks.
typedef struct {
  uint x[LIMBS];  // the value after the sieve, in the first of them
  uint block;     // the number of that first block
  uint count;
  uint phase;  // its first start, in units of 2^depth modulo 9
} Stretch;

// A span of a branch.
typedef struct __attribute__((aligned(8))) {
  uint x[SECOND_LIMBS];  // the value of its first start, after the branch's parities
  uint block;            // of that start
} Span;

// The span of the fork's branch that begins in the 2^split blocks after the stretch's first `skipped`.
INLINE Span span_of(const Stretch* stretch, uint odd_steps, uint skipped, Fork fork,
                    global const DescentParams* params) {
  const uint split = params->split;
  const uint blocks =
      skipped + ((fork.low_bits - stretch->x[0]) * params->inverse_powers[odd_steps] & ((1u << split) - 1));
  uint x[LIMBS];
  FOR_EACH_LIMB(i, LIMBS) x[i] = stretch->x[i];
  add_table_product(x, LIMBS, params->powers_of_three[odd_steps], kStrideLimbs, blocks);
  multiply_add(x, LIMBS, fork.multiplier, fork.addend);
  Span span;
  FOR_EACH_LIMB(i, SECOND_LIMBS) span.x[i] = bits_from(x[i], i + 1 < LIMBS ? x[(i + 1) % LIMBS] : 0, split);
  span.block = stretch->block + blocks;
  return span;
}

// Sets a bit of `words` for each start of the span that lies in the stretch, counts by the rule modulo 9, and is not
// struck out by the look-ahead. Returns their number. `odd_steps` includes the fork's.
INLINE uint mark_starts(uint* words, const Span* span, const Stretch* stretch, uint odd_steps,
                        global const DescentParams* params, global const ulong* lookahead) {
  const LookaheadTable table = params->tables[odd_steps];
  const uint bit = span->x[0] * params->inverse_powers[odd_steps] & table.bit_mask;
  global const ulong* row = lookahead + (table.first_word + bit / kLookaheadWordBits);
  uint halves[WORDS + 2];
  UNROLLED
  for (int i = 0; i <= WORDS / 2; ++i) {
    const ulong word = row[i];
    halves[2 * i] = (uint)word;
    halves[2 * i + 1] = (uint)(word >> 32);
  }
  // Moves down by one half if the span begins in an upper one.
  const uint takes_next = 0 - bit / 32 % 2;  // a mask, since a choice would become an index, and the array would spill
  UNROLLED
  for (int i = 0; i <= WORDS; ++i) halves[i] ^= (halves[i] ^ halves[i + 1]) & takes_next;

  const uint blocks_before = span->block - stretch->block;
  const ulong counting = params->counting_pattern >> (stretch->phase + blocks_before) * params->phase_per_block % 9;
  UNROLLED
  for (int i = 0; i < WORDS; ++i)
    words[i] = bits_from(halves[i], halves[i + 1], bit % 32) & (uint)(counting >> 32 * i % 9);

  const int starts = ((int)stretch->count - (int)blocks_before + (1 << params->split) - 1) >> params->split;
  if (starts < SPAN) {
    UNROLLED
    for (int i = 0; i < WORDS; ++i) words[i] &= (uint)(((ulong)1 << min(max(starts - 32 * i, 0), 32)) - 1);
  }
  uint count = 0;
  UNROLLED
  for (int i = 0; i < WORDS; ++i) count += popcount(words[i]);
  return count;
}
