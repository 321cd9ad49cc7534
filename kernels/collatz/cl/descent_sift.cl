// Settles nearly all starts of a piece, from a fixed number of jumps on their low bits.
//
// Maths       A start is settled once its height has been negative (see layout.h) without having passed the stage's
//             ceiling. A glide depends on the steps alone, so there the ceiling only opens or closes a whole stage.
// Stages      The sieve and the cursors strike most starts out, many at a time. The rest take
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

// Each work-item takes one residue over up to BLOCKS_PER_ITEM blocks.
kernel void sift_paths(global const DescentParams* restrict params, global const uint* restrict jump_table,
                       global const Residue* restrict residues, global const ulong* restrict lookahead,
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
      const uint block = take_block(&cursor);
      if (block == NO_BLOCK) continue;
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
