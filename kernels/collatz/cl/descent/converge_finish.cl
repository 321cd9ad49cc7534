// Walks each deferred start exactly until its height is negative, and reports it if it ever stood above the bar.
//
// Invariants  No value wraps. A path that outgrows LIMBS limbs or max_jumps jumps is reported as unfinished.
//             A reported height is an upper bound: a path may have fallen inside a jump and risen again.
// CPU twin    measure(Goal::kConverge, ...)

INLINE int highest_within_jump(uint low_bits, int height) {
  ulong x = low_bits % kJumpCount;
  int highest = height;
  for (int i = 0; i < kJumpSteps; ++i) {
    height += (int)single_step(&x) * kOddRise - kStepFall;
    highest = max(highest, height);
  }
  return highest;
}

// Consumes x. The answer is only exact if it lies above the bar.
INLINE int greatest_height(uint* x, int bar, JumpTable jumps, uint max_jumps) {
  int height = 0;
  int highest = 0;
  for (uint j = 0; j < max_jumps; ++j) {
    const uint entry = jump_entry(x, jumps);
    const int next_height = height + (int)(entry & kOddMask) - kJumpFall;
    if (max(height, next_height) + kHiddenRise > max(bar, highest)) {
      highest = max(highest, highest_within_jump(x[0], height));
    }
    if (next_height < 0) return highest;
    if (jump(x, LIMBS, entry, true) != 0) break;
    height = next_height;
  }
  return kUnfinished;
}

kernel void finish_paths(global const DescentParams* restrict params, global const uint* restrict jump_table,
                         global const ulong* restrict queue, global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint count = deferred_count(outbox, &params->common);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    const ulong offset = deferred_offset(queue[i]);
    uint x[LIMBS];
    load(x, LIMBS, params->common.origin, offset);
    const int height = greatest_height(x, params->common.bar, jumps, params->common.max_jumps);
    if (height > params->common.bar) add_hit(outbox, offset, height, 1);
  }
}
