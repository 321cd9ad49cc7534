// The delays of nearly all starts of a piece, from a fixed number of jumps on their low bits.
//
// Maths       After K steps, c of them odd, a start n has become n 3^c / 2^K + e, with 0 <= e < 1.5^c. For most starts
//             3^c / 2^K is tiny, so they land in a few short windows whose delays fill_windows has worked out.
//             A value's low bits give its place in its window: the host only makes windows in which that place is
//             below 2^32 (first stage) or 2^64 (second stage), however large e is.
// Stages      A start that misses the first windows is taken up again, with more jumps, by whichever work-item of the
//             group is free. One that misses again, or beats the bar, is deferred to finish_delays.
// Invariants  Each start of the piece is either added to the total or deferred, once, through its class's smallest
//             member. Nothing here can overflow, and nothing depends on how wide the starts are.
// Defines     FIRST_JUMPS, SECOND_JUMPS: of each stage. BLOCKS_PER_ITEM <= 65536. ROUND <= 32: blocks between barriers.
//             MAX_GROUP_SIZE <= 1024.
// CPU twin    measure(Goal::kDelay, ...)

#define FIRST_LIMBS LIMBS_FOR(FIRST_JUMPS* kJumpSteps + 32)

// Consumes x, the low bits of a value after the sieve. Returns the delay of its start, or kUnknownDelay.
INLINE uint look_up(uint* x, int stage, uint odd_steps, JumpTable jumps, global const Windows* windows,
                    global const ushort* delays) {
  const int jump_count = stage == 0 ? FIRST_JUMPS : SECOND_JUMPS;
  const int place_bits = stage == 0 ? 32 : 64;
  uint shortfall = (windows->most_odd_steps[stage] - odd_steps) << kOddShift;
#pragma unroll
  for (int j = 0; j < SECOND_JUMPS; ++j) {
    if (j >= jump_count) continue;
    const uint entry = jump_entry(x, jumps);
    jump(x, LIMBS_FOR((jump_count - j) * kJumpSteps + place_bits), entry, false);
    shortfall -= entry & kOddMask;
  }
  const uint slot = stage * kWindowsPerStage + min(shortfall >> kOddShift, (uint)kWindowsPerStage - 1);
  const uint4 window = ((global const uint4*)windows->windows)[slot];  // a Window, in one load
  const ulong place = stage == 0 ? x[0] - window.x : upsample(x[1], x[0]) - upsample(window.y, window.x);
  return place < window.z ? delays[window.w + (uint)place] : kUnknownDelay;
}

// A start outside the whole blocks, as a class of its own in block 0.
INLINE Residue lone_start(uint index, global const DelayPlan* plan) {
  const uint offset = index < plan->head_count ? (uint)plan->plan.begin + index
                                               : (uint)plan->plan.end - plan->tail_count + (index - plan->head_count);
  ulong value = offset;
  uint odd_steps = 0;
  for (uint i = 0; i < plan->plan.depth; ++i) odd_steps += single_step(&value);
  const Residue residue = {value, offset, 1, odd_steps};
  return residue;
}

// The first groups take lone starts. The others take a residue to each work-item, over up to BLOCKS_PER_ITEM blocks.
kernel void sift_delays(global const DelayPlan* restrict plan, global const uint* restrict jump_table,
                        global const Residue* restrict residues, global const ushort* restrict delays,
                        global ulong* restrict queue, global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  local Residue group_residues[MAX_GROUP_SIZE];
  local ushort missed[MAX_GROUP_SIZE * ROUND];  // work-item * 32 + block within the round
  local uint missed_count;                      // over all rounds
  local GroupScore group_score;

  const uint item = get_local_id(0);
  const uint group_size = get_local_size(0);
  const uint depth = plan->plan.depth;
  const uint bar = max(plan->plan.bar, 0);
  const uint lone_count = plan->head_count + plan->tail_count;
  const uint lone_groups = (lone_count + group_size - 1) / group_size;

  Residue residue = {0, 0, 0, 0};
  uint first_block = 0;
  uint block_count = 1;
  if (get_group_id(0) < lone_groups) {
    if (get_global_id(0) < lone_count) residue = lone_start(get_global_id(0), plan);
  } else {
    const uint group = get_group_id(0) - lone_groups;
    const uint groups_per_block = (plan->plan.residue_count + group_size - 1) / group_size;
    const uint blocks_before = group / groups_per_block * BLOCKS_PER_ITEM;
    const uint index = group % groups_per_block * group_size + item;
    if (index < plan->plan.residue_count) residue = residues[index];
    first_block = plan->first_block + blocks_before;
    block_count = min(plan->block_count - blocks_before, (uint)BLOCKS_PER_ITEM);
  }
  group_residues[item] = residue;
  if (item == 0) missed_count = 0;
  clear_group_score(&group_score);
  barrier(CLK_LOCAL_MEM_FENCE);

  const ulong stride = plan->plan.powers_of_three[residue.odd_steps];
  Score score = {0, -1, 0};
  uint own_total = 0;
  uint own_best = 0;  // delay, then how early its block is
  uint handled = 0;
  for (uint done = 0; done < block_count; done += ROUND) {
    const uint round_size = residue.weight == 0 ? 0 : min(block_count - done, (uint)ROUND);
    uint next[LIMBS];
    load_after_sieve(next, FIRST_LIMBS, &plan->plan, residue, first_block + done);
    uint misses = 0;
    for (uint block = 0; block < round_size; ++block) {
      uint x[LIMBS];
      FOR_EACH_LIMB(i, FIRST_LIMBS) x[i] = next[i];
      add(next, FIRST_LIMBS, stride);
      const uint delay = look_up(x, 0, residue.odd_steps, jumps, &plan->windows, delays);
      const uint kept = delay <= bar ? delay : 0;
      misses |= (uint)(delay > bar) << block;
      own_total += kept;
      own_best = max(own_best, kept << 16 | (0xffff - done - block));
    }
    uint position = misses == 0 ? 0 : atomic_add(&missed_count, popcount(misses)) - handled;
    while (misses != 0) {
      const uint block = 31 - clz(misses);
      misses ^= 1u << block;
      missed[position++] = item * 32 + block;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint waiting = missed_count - handled;
    handled += waiting;
    for (uint i = item; i < waiting; i += group_size) {
      const Residue other = group_residues[missed[i] / 32];
      const uint block = first_block + done + missed[i] % 32;
      const uint offset = (block << depth) + other.offset;
      uint x[LIMBS];
      load_after_sieve(x, LIMBS, &plan->plan, other, block);
      const uint delay = look_up(x, 1, other.odd_steps, jumps, &plan->windows, delays);
      if (delay <= bar) {
        score.total += delay * other.weight;
        consider(&score, delay, offset);
      } else {
        defer(queue, outbox, &plan->plan, offset, other.weight);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (own_total != 0) {
    score.total += (ulong)own_total * residue.weight;
    consider(&score, own_best >> 16, ((first_block + 0xffff - (own_best & 0xffff)) << depth) + residue.offset);
  }
  publish(score, &group_score, plan, outbox);
}
