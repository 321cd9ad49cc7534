// Goes through the blocks in which one residue's start is worth walking: those that the look-ahead does not strike out,
// and that count by the rule modulo 9. It takes a word of the look-ahead at a time, and goes through it by halves.

#define NO_BLOCK (~0u)

typedef struct {
  global const ulong* table;
  uint word_mask;
  uint word;       // of the table, not yet wrapped
  ulong upcoming;  // that word, loaded early to hide the wait
  uint counting;   // which bits of its low half are starts that count
  int next_block;  // of its first bit
  int end_block;
  uint bits;       // what is left of the half in hand
  int block;       // of its first bit
  uint high_half;  // if that is still to come
} Cursor;

// The rule modulo 9, so many blocks on.
INLINE uint counting_after(uint counting, int blocks) { return counting >> blocks % 9 | counting << (9 - blocks % 9); }

INLINE bool has_bits(const Cursor* cursor) { return (cursor->bits | cursor->high_half) != 0; }

INLINE bool has_words(const Cursor* cursor) { return cursor->next_block < cursor->end_block; }

INLINE void take_word(Cursor* cursor) {
  cursor->bits = (uint)cursor->upcoming & cursor->counting;
  cursor->high_half = (uint)(cursor->upcoming >> 32) & counting_after(cursor->counting, 32);
  cursor->block = cursor->next_block;
  cursor->next_block += kLookaheadWordBits;
  cursor->upcoming = cursor->table[++cursor->word & cursor->word_mask];
  cursor->counting = counting_after(cursor->counting, kLookaheadWordBits);
}

INLINE bool has_starts(const Cursor* cursor) { return has_bits(cursor) || has_words(cursor); }

// Gives NO_BLOCK if one more word holds none. The work-items that run in step with this one would all wait for a
// second.
INLINE uint take_block(Cursor* cursor) {
  if (!has_bits(cursor) && has_words(cursor)) take_word(cursor);
  if (cursor->bits == 0) {
    cursor->bits = cursor->high_half;
    cursor->high_half = 0;
    cursor->block += 32;
  }
  if (cursor->bits == 0) return NO_BLOCK;
  const int block = cursor->block + (int)take_bit(&cursor->bits);
  return block < cursor->end_block ? block : NO_BLOCK;
}

// Blocks are counted from `first_block`.
INLINE Cursor open_cursor(Residue residue, uint first_block, global const DescentParams* params,
                          global const ulong* lookahead) {
  const uint depth = params->common.depth;
  const uint skipped = first_block == 0 && residue.offset < params->common.begin;
  const i64 blocks = (params->common.end + ((ulong)1 << depth) - 1 - residue.offset) >> depth;
  const uint bit = (uint)residue.value * params->inverse_powers[residue.odd_steps] +
                   params->common.scaled_origin[0][0] + first_block + skipped;
  const int block = (int)skipped - (int)(bit % kLookaheadWordBits);
  const uint phase = params->origin_phase + residue.offset % 9 * params->phase_per_offset + first_block % 9;

  Cursor cursor;
  const uint table_first = params->lookahead_firsts[residue.odd_steps];
  cursor.table = lookahead + table_first;
  cursor.word_mask = params->lookahead_firsts[residue.odd_steps + 1] - table_first - 1;
  cursor.word = bit / kLookaheadWordBits;
  cursor.upcoming = cursor.table[cursor.word & cursor.word_mask] & ~(ulong)0 << bit % kLookaheadWordBits;
  cursor.counting = (uint)(params->counting_pattern >> (phase + 9 * kLookaheadWordBits + block) % 9);
  cursor.next_block = cursor.block = block;
  cursor.end_block = residue.weight == 0 ? block : (int)clamp(blocks - first_block, (i64)0, (i64)BLOCKS_PER_ITEM);
  cursor.bits = cursor.high_half = 0;
  return cursor;
}
