// Settles nearly all starts of a piece, from a fixed number of jumps on their low bits.
//
// Maths       A start is settled once its height has been negative (see layout.h) without having passed the stage's
//             ceiling. A glide depends on the steps alone, so there the ceiling only opens or closes a whole stage.
// Stages      The sieve, the look-ahead tables and the rule modulo 9 strike starts out 32 at a time. The rest take
//             FIRST_JUMPS jumps. Those still unsettled are taken up again, with SECOND_JUMPS jumps, by whichever
//             work-item of the group is free. What is left then is deferred to a kernel that walks whole paths.
// Requires    The bar lies above every score that the sieve and the look-ahead can hide.
// Invariants  Each start that counts either falls below itself without passing the bar, or is deferred, once.
//             Nothing here can overflow, and nothing depends on how wide the starts are.
// Defines     BLOCKS_PER_ITEM <= 65536. ROUND <= 32: starts of a work-item between barriers. UNROLL: of their loop.
//             MAX_GROUP_SIZE <= 1024. WATCHES_PEAKS: 1 for converge, 0 for glide.
// CPU twin    measure()

#define FIRST_LIMBS LIMBS_FOR(FIRST_JUMPS* kJumpSteps)

// Consumes x, the low bits of a value after the sieve.
INLINE bool settles(uint* x, int jump_count, int height, int ceiling, JumpTable jumps) {
  int signs = 0;
  int highest = height;
  UNROLLED
  for (int j = 0; j < SECOND_JUMPS; ++j) {
    if (j >= jump_count) continue;
    const uint entry = jump_entry(x, jumps);
    jump(x, LIMBS_FOR((jump_count - j) * kJumpSteps), entry, false);
    height += (int)(entry & kOddMask) - kJumpFall;
    signs |= height;
    if (WATCHES_PEAKS) highest = max(highest, height);
  }
  return signs < 0 && highest <= ceiling;
}

INLINE int height_after_sieve(Residue residue, uint depth) { return residue.odd_steps * kOddRise - depth * kStepFall; }

// The blocks in which a residue's start is worth walking, a word at a time.
typedef struct {
  global const uint* table;
  uint word_mask;
  uint word;      // of the table, not yet wrapped
  uint upcoming;  // that word, loaded early to hide the wait
  uint counting;  // which bits of that word are starts that count
  int block;      // of bit 0 of `bits`
  int end_block;
  uint bits;
} Cursor;

INLINE void take_word(Cursor* cursor) {
  cursor->block += 32;
  const int remaining = cursor->end_block - cursor->block;
  cursor->bits = cursor->upcoming & cursor->counting & (remaining < 32 ? (1u << remaining) - 1 : ~0u);
  cursor->upcoming = cursor->table[++cursor->word & cursor->word_mask];
  cursor->counting = cursor->counting >> 5 | cursor->counting << 4;  // the period is 9, and 32 = 5 modulo 9
}

INLINE bool has_words(const Cursor* cursor) { return cursor->block + 32 < cursor->end_block; }

INLINE bool has_starts(const Cursor* cursor) { return cursor->bits != 0 || has_words(cursor); }

// Blocks are counted from `first_block`.
INLINE Cursor open_cursor(Residue residue, uint first_block, global const DescentParams* params,
                          global const uint* lookahead) {
  const uint depth = params->common.depth;
  const uint skipped = first_block == 0 && residue.offset < params->common.begin;
  const i64 blocks = (params->common.end + ((ulong)1 << depth) - 1 - residue.offset) >> depth;
  const uint bit = (uint)residue.value * params->inverse_powers[residue.odd_steps] +
                   params->common.scaled_origin[0][0] + first_block + skipped;
  const int block = (int)skipped - (int)(bit % 32);
  const uint phase =
      (params->origin_phase + residue.offset % 9 * params->phase_per_offset + first_block % 9 + 36 + block) % 9;

  Cursor cursor;
  const uint table_first = params->lookahead_firsts[residue.odd_steps];
  cursor.table = lookahead + table_first;
  cursor.word_mask = params->lookahead_firsts[residue.odd_steps + 1] - table_first - 1;
  cursor.word = bit / 32;
  cursor.upcoming = cursor.table[cursor.word & cursor.word_mask] & ~0u << bit % 32;
  cursor.counting = (uint)(params->counting_pattern >> phase);
  cursor.block = block - 32;
  cursor.end_block = residue.weight == 0 ? block : (int)clamp(blocks - first_block, (i64)0, (i64)BLOCKS_PER_ITEM);
  cursor.bits = 0;
  return cursor;
}

// Each work-item takes one residue over up to BLOCKS_PER_ITEM blocks.
kernel void sift_paths(global const DescentParams* restrict params, global const uint* restrict jump_table,
                       global const Residue* restrict residues, global const uint* restrict lookahead,
                       global ulong* restrict queue, global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  local Residue group_residues[MAX_GROUP_SIZE];
  local ushort blocks[ROUND * MAX_GROUP_SIZE];     // of this round: turn * MAX_GROUP_SIZE + work-item
  local ushort unsettled[ROUND * MAX_GROUP_SIZE];  // places in `blocks`
  local uint unsettled_count;                      // over all rounds
  local uint rounds_needed;
  local Backlog backlog;

  const uint item = get_local_id(0);
  const uint group_size = get_local_size(0);
  const uint depth = params->common.depth;
  const int ceiling = params->ceilings[0];
  const uint groups_per_block = (params->common.residue_count + group_size - 1) / group_size;
  const uint first_block = get_group_id(0) / groups_per_block * BLOCKS_PER_ITEM;
  const uint index = get_group_id(0) % groups_per_block * group_size + item;

  Residue residue = {0, 0, 0, depth};
  if (index < params->common.residue_count) residue = residues[index];
  group_residues[item] = residue;
  if (item == 0) unsettled_count = rounds_needed = backlog.count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  Cursor cursor = open_cursor(residue, first_block, params, lookahead);
  const ulong stride = params->common.powers_of_three[residue.odd_steps];
  const int height = height_after_sieve(residue, depth);
  uint first[LIMBS];
  load_after_sieve(first, FIRST_LIMBS, &params->common, residue, first_block);
  uint handled = 0;
  for (uint rounds = 0, needed = 1; rounds < needed; ++rounds) {
    uint misses = 0;
    // With groups of one or two, PoCL 3.1 cannot compile this loop if it is always entered.
    const uint turns = has_starts(&cursor) ? ROUND : 0;
#pragma unroll UNROLL
    for (uint turn = 0; turn < turns; ++turn) {
      // At most one word a turn: the work-items that run in step with this one would all wait for a second.
      if (cursor.bits == 0 && has_words(&cursor)) take_word(&cursor);
      if (cursor.bits == 0) continue;
      const uint block = cursor.block + take_bit(&cursor.bits);
      uint x[LIMBS];
      FOR_EACH_LIMB(i, FIRST_LIMBS) x[i] = first[i];
      add(x, FIRST_LIMBS, stride * block);
      blocks[turn * MAX_GROUP_SIZE + item] = block;
      misses |= (uint)!settles(x, FIRST_JUMPS, height, ceiling, jumps) << turn;
    }
    uint position = atomic_add(&unsettled_count, popcount(misses)) - handled;
    while (misses != 0) unsettled[position++] = take_bit(&misses) * MAX_GROUP_SIZE + item;
    if (has_starts(&cursor)) atomic_max(&rounds_needed, rounds + 2);
    barrier(CLK_LOCAL_MEM_FENCE);

    needed = rounds_needed;
    const uint waiting = unsettled_count - handled;
    handled += waiting;
    for (uint i = item; i < waiting; i += group_size) {
      const Residue other = group_residues[unsettled[i] % MAX_GROUP_SIZE];
      const uint block = first_block + blocks[unsettled[i]];
      uint x[LIMBS];
      load_after_sieve(x, LIMBS, &params->common, other, block);
      if (!settles(x, SECOND_JUMPS, height_after_sieve(other, depth), params->ceilings[1], jumps)) {
        defer(((ulong)block << depth) + other.offset, 1, &backlog, queue, outbox, &params->common);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  queue_backlog(&backlog, queue, outbox, &params->common);
}
