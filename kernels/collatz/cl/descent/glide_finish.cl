// Walks each deferred start to its fall, adds its excess to the total, and reports it if its glide beats the bar.
//
// Maths       After k steps, c of them odd, a start n has become at least n 3^c / 2^k, so it cannot have fallen before
//             3^c < 2^k. The host keeps max_jumps so low that it then has: see provable_jumps(). So the parities
//             alone give the glide, which is k + c.
// Invariants  No value wraps. A path that outgrows LIMBS limbs or max_jumps jumps is reported as unfinished.
// CPU twin    measure(Goal::kGlide, ...)

// Consumes x. Raises *highest to the height at the end of each jump before the fall.
INLINE int glide_of(uint* x, int* highest, JumpTable jumps, DipTable dips, uint max_jumps) {
  uint steps = 0;
  uint odd_steps = 0;
  int height = 0;
  for (;; steps += kJumpSteps) {
    if (steps == max_jumps * kJumpSteps) return kUnfinished;
    const Dip dip = dip_of_jump(x, dips);
    if (HAS_SHRUNK(steps + dip.steps, odd_steps + dip.odd_steps)) break;
    const uint entry = jump_entry(x, jumps);
    if (jump(x, LIMBS, entry, true) != 0) return kUnfinished;
    odd_steps += odd_steps_of(entry);
    height += (int)(entry & kOddMask) - kJumpFall;
    *highest = max(*highest, height);
  }
  for (ulong low_bits = x[0]; !HAS_SHRUNK(steps, odd_steps); ++steps) odd_steps += single_step(&low_bits);
  return steps + odd_steps;
}

kernel void finish_glides(global const DescentParams* restrict params, global const uint* restrict jump_table,
                          global const ulong* restrict queue, global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  LOAD_DIP_TABLE(dips, jump_table);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint count = deferred_count(outbox, &params->common);
  ulong excess = 0;
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    const ulong offset = deferred_offset(queue[i]);
    uint x[LIMBS];
    load(x, LIMBS, params->common.origin, offset);
    int highest = 0;
    const int glide = glide_of(x, &highest, jumps, dips, params->common.max_jumps);
    if (glide > params->common.bar) add_hit(outbox, offset, glide, 1);
    if (glide > kLongGlide && glide != kUnfinished) excess += glide - kLongGlide;
  }
  if (excess != 0) ATOMIC_ADD_64(outbox->counters.total, excess);
}
