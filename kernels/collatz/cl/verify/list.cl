// Turns the ranks of a piece of `verify` into its classes, and sorts them by their odd steps.
//
// Maths       A rank picks its way down the tree of parities by the numbers of classes below each node. The start whose
//             odd steps come after k_1 < k_2 < ... steps is -sum 2^k_i / 3^i, modulo 2^depth.
// Invariants  Each class is counted by its odd steps, and the host knows what those counts must come to.
// CPU twin    Partition::residue_of()

// The piece's class of this index. below[k * (kMaxClassDepth + 1) + c] counts the classes that begin with some given k
// parities, c of them odd.
INLINE PartClass class_at(uint index, global const PartParams* params, global const ulong* below) {
  const uint depth = params->descent.common.depth;
  PartClass found = {0, index, 0};
  ulong rank = params->first_rank + index;
  ulong inverse = 1;
  for (uint steps = 0; steps < depth; ++steps) {
    const ulong if_even = below[(steps + 1) * (kMaxClassDepth + 1) + found.odd_steps];
    const bool is_odd = rank >= if_even;
    rank -= is_odd ? if_even : 0;
    inverse = is_odd ? inverse * INVERSE_OF_3 : inverse;
    found.residue -= is_odd ? inverse << steps : 0;
    found.odd_steps += is_odd;
  }
  found.residue &= ~(ulong)0 >> (64 - depth);
  return found;
}

#if MAX_GROUP_SIZE == 1
// Groups of one need no order.
kernel void list_classes(global const PartParams* restrict params, global const ulong* restrict below,
                         global PartClass* restrict classes, global Outbox* restrict outbox) {
  const PartClass found = class_at(get_global_id(0), params, below);
  atomic_inc(&outbox->counters.classes_listed[found.odd_steps]);
  classes[found.index] = found;
}
#else
kernel void list_classes(global const PartParams* restrict params, global const ulong* restrict below,
                         global PartClass* restrict classes, global Outbox* restrict outbox) {
  local uint counts[kMaxClassDepth + 1];  // of the group's classes, and then of those listed before them
  for (uint c = get_local_id(0); c <= kMaxClassDepth; c += get_local_size(0)) counts[c] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool is_real = get_global_id(0) < params->class_count;
  const PartClass found = class_at(is_real ? get_global_id(0) : 0, params, below);
  uint place = is_real ? atomic_inc(&counts[found.odd_steps]) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint c = get_local_id(0); c <= kMaxClassDepth; c += get_local_size(0)) {
    if (counts[c] != 0) counts[c] = atomic_add(&outbox->counters.classes_listed[c], counts[c]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  place += params->descent.class_firsts[found.odd_steps] + counts[found.odd_steps];
  if (is_real && place < params->descent.class_ends[found.odd_steps]) classes[place] = found;
}
#endif
