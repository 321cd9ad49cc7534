// Delays by walking whole paths exactly: for the windows, and for the starts that missed them.
//
// Invariants  No value wraps. A path that outgrows LIMBS limbs or max_jumps jumps has no delay here.
// CPU twin    measure(Goal::kDelay, ...)

// Below 2^56, a value and its next jump both fit two limbs.
INLINE bool is_wide(const uint* x) {
  uint high = x[1] >> 24;
  FOR_EACH_LIMB(i, LIMBS) high |= i >= 2 ? x[i] : 0;
  return high != 0;
}

INLINE bool is_small(const uint* x) { return x[1] == 0 && x[0] < kSmallValues; }

// Consumes x. Jumps begin at kSmallValues >= 2^12 or above, so none passes through 1.
INLINE uint delay_of(uint* x, JumpTable jumps, global const ushort* small_delays, uint max_jumps) {
  uint jump_count = 0;
  uint odd_steps = 0;
  while (jump_count < max_jumps) {
    for (; is_wide(x) && jump_count < max_jumps; ++jump_count) {
      const uint entry = jump_entry(x, jumps);
      if (jump(x, LIMBS, entry, true) != 0) return kUnknownDelay;
      odd_steps += odd_steps_of(entry);
    }
    for (; x[1] >> 24 == 0 && !is_small(x) && jump_count < max_jumps; ++jump_count) {
      const uint entry = jump_entry(x, jumps);
      jump(x, 2, entry, true);
      odd_steps += odd_steps_of(entry);
    }
    if (is_small(x) && jump_count < max_jumps) return jump_count * kJumpSteps + odd_steps + small_delays[x[0]];
  }
  return kUnknownDelay;
}

// delays[i] becomes the delay of any start of the piece that lands on entry i of the windows.
kernel void fill_windows(global const DelayPlan* restrict plan, global const uint* restrict jump_table,
                         global const ushort* restrict small_delays, global ushort* restrict delays) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  barrier(CLK_LOCAL_MEM_FENCE);
  global const Windows* windows = &plan->windows;
  uint slot = 0;
  for (uint entry = get_global_id(0); entry < windows->entry_count; entry += get_global_size(0)) {
    while (entry - windows->windows[slot].first_entry >= windows->windows[slot].size) ++slot;
    uint x[LIMBS];
    load(x, LIMBS, windows->bases[slot], entry - windows->windows[slot].first_entry);
    // A path that is at 1 or 2 by now may have gone round them, and has then taken fewer steps than it seems.
    const bool in_cycle = !is_wide(x) && x[1] == 0 && x[0] <= 2;
    const uint rest = in_cycle ? kUnknownDelay : delay_of(x, jumps, small_delays, plan->plan.max_jumps);
    delays[entry] = min(windows->steps_taken[slot] + rest, (uint)kUnknownDelay);
  }
}

kernel void finish_delays(global const DelayPlan* restrict plan, global const uint* restrict jump_table,
                          global const ushort* restrict small_delays, global const ulong* restrict queue,
                          global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  local GroupScore group_score;
  clear_group_score(&group_score);
  barrier(CLK_LOCAL_MEM_FENCE);

  Score score = {0, -1, 0};
  const uint count = deferred_count(outbox, &plan->plan);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    const uint offset = (uint)deferred_offset(queue[i]);
    const uint weight = deferred_weight(queue[i]);
    uint x[LIMBS];
    load(x, LIMBS, plan->plan.origin, offset);
    const uint delay = delay_of(x, jumps, small_delays, plan->plan.max_jumps);
    if (delay > plan->longest_delay) {
      report(outbox, offset, kUnfinished, weight);
      continue;
    }
    score.total += delay * weight;
    consider(&score, delay, offset);
    if ((int)delay > plan->plan.bar) report(outbox, offset, delay, weight);
  }
  publish(score, &group_score, plan, outbox);
}
