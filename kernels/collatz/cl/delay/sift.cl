// The delays of nearly all starts of a piece, from the first two stages of windows (see walk.cl).
//
// Stages      Each work-item takes one residue through the first stage, block after block. A start that
//             misses those windows is taken up again, with more jumps, by whichever work-item of the group is free.
//             One that misses again, or beats the bar, is deferred to finish_delays.
// Maths       Residues whose paths have merged after the sieve form a class, and only the smallest is walked.
// Invariants  Each start of the piece is either added to the total or deferred, once, through its class's smallest
//             member.
// Defines     BLOCKS_PER_ITEM. ROUND <= 32, a multiple of LANES: blocks between barriers. UNROLL: of their loop.
//             MAX_GROUP_SIZE <= 1024.
// CPU twin    measure(Goal::kDelay, ...)

// A start outside the whole blocks, as a class of its own.
INLINE Residue lone_start(uint offset, global const DelayParams* params) {
  ulong value = offset;
  uint odd_steps = 0;
  for (uint i = 0; i < params->common.depth; ++i) odd_steps += single_step(&value);
  const Residue residue = {value, offset, 1, odd_steps};
  return residue;
}

// What a work-item knows of its residue.
typedef struct {
  Residue residue;
  uint first[LIMBS];  // its value after the sieve, in the group's first block
  ulong stride;       // from block to block
} Class;

// The first stage, for `count` blocks from `done`. Returns a bit for each that missed.
INLINE uint sift_own_blocks(const Class* own, uint first_block, uint done, uint count, Score* score, JumpTable jumps,
                            global const DelayParams* params, global const ushort* delays) {
  // So few would leave a vector nearly empty. The second stage fills its vectors from the whole group.
  if (count < LANES / 4) return (1u << count) - 1;
  const uint bar = max(params->common.bar, 0);
  uint misses = 0;
  uint total = 0;
  uint best = 0;  // delay, then how early its block is
#pragma unroll UNROLL
  for (uint turn = 0; turn < count; turn += LANES) {
    Paths paths;
    FOR_EACH_LANE(lane) {
      uint x[LIMBS];
      FOR_EACH_LIMB(i, FIRST_LIMBS) x[i] = own->first[i];
      add(x, FIRST_LIMBS, own->stride * (done + turn + lane));
      set_path(&paths, lane, x, FIRST_LIMBS, own->residue.odd_steps);
    }
    walk(&paths, 0, jumps);
    FOR_EACH_LANE(lane) {
      const uint block = turn + lane;
      const uint delay = look_up(&paths, lane, 0, &params->windows, delays);
      if (!IS_BELOW(block, count)) continue;
      if (delay > bar) {
        misses |= 1u << block;
      } else {
        total += delay;
        const uint key = delay * 32 + (31 - block);
        best = key > best ? key : best;
      }
    }
  }
  if (total != 0) {
    const ulong best_block = first_block + done + 31 - best % 32;
    score->total += (ulong)total * own->residue.weight;
    score->best = max(score->best, rank_of(best / 32, (best_block << params->common.depth) + own->residue.offset));
  }
  return misses;
}

// Where in the list of missed starts a work-item's nth share is.
INLINE uint share_index(uint turn, uint lane) { return get_local_id(0) * LANES + turn * get_local_size(0) + lane; }

// The second stage, for this work-item's share of the `count` starts that missed the first.
INLINE void sift_missed(local const ushort* missed, uint count, local const Residue* residues, uint first_block,
                        Score* score, JumpTable jumps, global const DelayParams* params, global const ushort* delays,
                        local Backlog* backlog, global ulong* queue, global Outbox* outbox) {
  const uint bar = max(params->common.bar, 0);
  const uint depth = params->common.depth;
  Score share = {0, 0};
  uint misses = 0;
  for (uint turn = 0; share_index(turn, 0) < count; turn += LANES) {
    const uint first_index = share_index(turn, 0);
    Paths paths;
    ulong offsets[LANES];
    uint weights[LANES];
    FOR_EACH_LANE(lane) {
      const uint start = missed[IS_BELOW(first_index + lane, count) ? first_index + lane : 0];
      const Residue residue = residues[start / 32];
      const uint block = first_block + start % 32;
      uint x[LIMBS];
      load_after_sieve(x, LIMBS, &params->common, residue, block);
      set_path(&paths, lane, x, LIMBS, residue.odd_steps);
      offsets[lane] = ((ulong)block << depth) + residue.offset;
      weights[lane] = residue.weight;
    }
    walk(&paths, 1, jumps);
    FOR_EACH_LANE(lane) {
      const bool real = IS_BELOW(first_index + lane, count);
      const uint delay = look_up(&paths, lane, 1, &params->windows, delays);
      count_start(&share, real && delay <= bar, delay, offsets[lane], weights[lane]);
      misses |= real && delay > bar ? 1u << (turn + lane) : 0;
    }
  }
  score->total += share.total;
  score->best = max(score->best, share.best);

  while (misses != 0) {
    const uint bit = take_bit(&misses);
    const uint start = missed[share_index(bit - bit % LANES, bit % LANES)];
    const Residue residue = residues[start / 32];
    defer(((ulong)(first_block + start % 32) << depth) + residue.offset, residue.weight, backlog, queue, outbox,
          &params->common);
  }
}

// The first groups take the lone starts before the whole blocks, and the next those after them.
// The others take a residue to each work-item, over up to BLOCKS_PER_ITEM blocks.
kernel void sift_delays(global const DelayParams* restrict params, global const uint* restrict jump_table,
                        global const Residue* restrict residues, global const ushort* restrict delays,
                        global ulong* restrict queue, global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  local Residue group_residues[MAX_GROUP_SIZE];
  local ushort missed[MAX_GROUP_SIZE * ROUND];  // work-item * 32 + block within the round
  local uint missed_count;                      // over all rounds
  local GroupScore group_score;
  local Backlog backlog;

  const uint item = get_local_id(0);
  const uint group_size = get_local_size(0);
  const uint head_groups = (params->head_count + group_size - 1) / group_size;
  const uint lone_groups = head_groups + (params->tail_count + group_size - 1) / group_size;

  Residue residue = {0, 0, 0, 0};
  uint first_block = 0;
  uint block_count = 1;
  if (get_group_id(0) < head_groups) {
    if (get_global_id(0) < params->head_count)
      residue = lone_start((uint)params->common.begin + get_global_id(0), params);
  } else if (get_group_id(0) < lone_groups) {
    const uint offset = get_global_id(0) - head_groups * group_size;
    if (offset < params->tail_count) residue = lone_start(offset, params);
    first_block = params->first_block + params->block_count;
  } else {
    const uint group = get_group_id(0) - lone_groups;
    const uint groups_per_block = (params->common.residue_count + group_size - 1) / group_size;
    const uint blocks_before = group / groups_per_block * BLOCKS_PER_ITEM;
    const uint index = group % groups_per_block * group_size + item;
    if (index < params->common.residue_count) residue = residues[index];
    first_block = params->first_block + blocks_before;
    block_count = min(params->block_count - blocks_before, (uint)BLOCKS_PER_ITEM);
  }
  group_residues[item] = residue;
  if (item == 0) missed_count = backlog.count = 0;
  clear_group_score(&group_score);
  barrier(CLK_LOCAL_MEM_FENCE);

  Class own;
  own.residue = residue;
  own.stride = params->common.powers_of_three[residue.odd_steps];
  load_after_sieve(own.first, FIRST_LIMBS, &params->common, residue, first_block);
  Score score = {0, 0};
  uint handled = 0;
  for (uint done = 0; done < block_count; done += ROUND) {
    const uint round_size = residue.weight == 0 ? 0 : min(block_count - done, (uint)ROUND);
    uint misses = sift_own_blocks(&own, first_block, done, round_size, &score, jumps, params, delays);
    uint position = atomic_add(&missed_count, popcount(misses)) - handled;
    while (misses != 0) missed[position++] = item * 32 + take_bit(&misses);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint waiting = missed_count - handled;
    handled += waiting;
    sift_missed(missed, waiting, group_residues, first_block + done, &score, jumps, params, delays, &backlog, queue,
                outbox);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  queue_backlog(&backlog, queue, outbox, &params->common);
  publish(score, &group_score, params, outbox);
}
