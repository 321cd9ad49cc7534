// Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The key is the unit's seed.

typedef struct {
  Word a;
  Word b;
  Word c;
  Word d;
} RandomWords;

static inline RandomWords philox(RandomStream stream, uint draw, Word row, Word column) {
  RandomWords r = {column, row, splat_word(draw), splat_word(stream.number)};
  UNROLLED
  for (uint turn = 0; turn < 10; ++turn) {
    const RandomWords next = {
        high_product(r.c, 0xCD9E8D57U) ^ r.b ^ (stream.seed_low + turn * 0x9E3779B9U), r.c * 0xCD9E8D57U,
        high_product(r.a, 0xD2511F53U) ^ r.d ^ (stream.seed_high + turn * 0xBB67AE85U), r.a * 0xD2511F53U};
    r = next;
  }
  return r;
}

// An odd multiple of 2^-24 between 0 and 1.
static inline Real uniform(Word word) { return times(to_real(word >> 8 | 1U), splat(0x1p-24F)); }

// Box and Muller's transform.
static inline Real gaussian(RandomWords r) {
  return times(square_root(times(logarithm(uniform(r.a)), splat(-2))), cosine_of_turns(uniform(r.b)));
}
