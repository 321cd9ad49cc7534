// Delays by walking paths exactly: for the windows (see walk.cl), and for the starts that the sift deferred.
//
// Maths       A path is walked from stage to stage until it lands in a window, and past the last until it is small.
//             So the stages are filled last first, and only the last, which is tiny, takes whole paths as a rule.
// Invariants  No value wraps. A path that outgrows LIMBS limbs or max_jumps jumps has no delay here.
// CPU twin    measure(Goal::kDelay, ...)

typedef struct {
  uint x[LIMBS];
  int steps;  // since its start
  uint odd_steps;
} Path;

INLINE bool is_below(const uint* x, uint limit) {
  uint high = 0;
  FOR_EACH_LIMB(i, LIMBS) high |= i > 0 ? x[i] : 0;
  return high == 0 && x[0] < limit;
}

// Where in the table of delays a path is that has just taken the steps of `stage`.
INLINE uint window_entry(const Path* path, uint stage, global const Windows* windows) {
  const uint slot = window_slot(windows, stage, path->odd_steps);
  uint place[LIMBS];
  uint borrow = 0;
  FOR_EACH_LIMB(i, LIMBS) {
    const ulong difference = (ulong)path->x[i] - windows->bases[slot][i] - borrow;
    place[i] = (uint)difference;
    borrow = (uint)(difference >> 63);
  }
  const uint first = windows->firsts[slot];
  return is_below(place, windows->ends[slot] - first) ? first + place[0] : (uint)kNoEntry;
}

// The delay of the path's start. Jumps begin at kSmallValues >= 2^12 or above, so none passes through 1.
INLINE uint delay_of(Path* path, uint next_stage, global const DelayParams* params, JumpTable jumps,
                     global const ushort* small_delays, global const ushort* delays) {
  const int step_limit = params->common.max_jumps * kJumpSteps;
  for (uint stage = next_stage;; ++stage) {
    const int stop = stage < kStages ? (int)params->windows.steps[stage] : step_limit;
    for (; path->steps < stop; path->steps += kJumpSteps) {
      if (is_below(path->x, kSmallValues)) return path->steps + path->odd_steps + small_delays[path->x[0]];
      const uint entry = jump_entry(path->x, jumps);
      if (jump(path->x, LIMBS, entry, true) != 0) return kUnknownDelay;
      path->odd_steps += odd_steps_of(entry);
    }
    if (stage == kStages) return kUnknownDelay;
    const uint entry = window_entry(path, stage, &params->windows);
    if (entry != kNoEntry) return delays[entry];
  }
}

// Each entry of the stage's windows becomes the delay of any start of the piece that lands on it.
kernel void fill_windows(uint stage, global const DelayParams* restrict params, global const uint* restrict jump_table,
                         global const ushort* restrict small_delays, global ushort* delays) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  barrier(CLK_LOCAL_MEM_FENCE);
  global const Windows* windows = &params->windows;
  if (get_global_id(0) == 0) delays[kNoEntry] = kUnknownDelay;
  uint slot = stage * kWindowsPerStage;
  for (uint entry = windows->stage_firsts[stage] + get_global_id(0); entry < windows->stage_firsts[stage + 1];
       entry += get_global_size(0)) {
    while (entry >= windows->ends[slot]) ++slot;
    Path path;
    load(path.x, LIMBS, windows->bases[slot], entry - windows->firsts[slot]);
    path.steps = windows->steps[stage];
    path.odd_steps = windows->most_odd_steps[stage] - slot % kWindowsPerStage;
    // A sifted path that is at 1 or 2 by now may have gone round them, and has then taken fewer steps than it seems.
    const bool in_cycle = is_below(path.x, 3);
    const uint delay = in_cycle ? (uint)kUnknownDelay : delay_of(&path, stage + 1, params, jumps, small_delays, delays);
    delays[entry] = min(delay, (uint)kUnknownDelay);
  }
}

kernel void finish_delays(global const DelayParams* restrict params, global const uint* restrict jump_table,
                          global const ushort* restrict small_delays, global const ushort* restrict delays,
                          global const ulong* restrict queue, global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  local GroupScore group_score;
  clear_group_score(&group_score);
  barrier(CLK_LOCAL_MEM_FENCE);

  Score score = {0, 0};
  const uint count = deferred_count(outbox, &params->common);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    const ulong offset = deferred_offset(queue[i]);
    const uint weight = deferred_weight(queue[i]);
    Path path;
    load(path.x, LIMBS, params->run_up_origin, offset << params->run_up);
    path.steps = -(int)params->run_up;
    path.odd_steps = 0;
    const uint delay = delay_of(&path, 0, params, jumps, small_delays, delays);
    if (delay > params->longest_delay) {
      add_hit(outbox, offset, kUnfinished, weight);
      continue;
    }
    count_start(&score, true, delay, offset, weight);
    if ((int)delay > params->common.bar) add_hit(outbox, offset, delay, weight);
  }
  publish(score, &group_score, params, outbox);
}
