// Walks each deferred start of `verify` to its fall. Adds its excess to its segment's total, and reports it if its
// glide or its height beats the bar.
//
// Invariants  As in descent/glide_finish.cl and descent/converge_finish.cl. A hit's offset holds its class's index in
// the piece. CPU twin    walk_classes()

INLINE void load_start(uint* x, ulong residue, uint block, global const PartParams* params) {
  load(x, LIMBS, params->descent.common.origin, residue);
  add_table_product(x, LIMBS, params->block_size, 3, block);
}

// A binary search.
INLINE uint segment_of_class(uint index, global const PartParams* params) {
  uint segment = 0;
  for (uint stride = kMaxSegmentsOfPiece / 2; stride > 0; stride /= 2)
    segment += index >= params->segment_firsts[segment + stride] ? stride : 0;
  return segment;
}

kernel void finish_part(global const PartParams* restrict params, global const uint* restrict jump_table,
                        global const PartClass* restrict classes, global const ulong* restrict queue,
                        global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  LOAD_DIP_TABLE(dips, jump_table);
  barrier(CLK_LOCAL_MEM_FENCE);
  global const PieceParams* common = &params->descent.common;
  const uint count = deferred_count(outbox, common);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    const PartClass listed = classes[deferred_offset(queue[i]) >> kPartBlockBits];
    const uint block = (uint)queue[i] % (1 << kPartBlockBits);
    uint x[LIMBS];
    load_start(x, listed.residue, block, params);
    int highest = 0;
    const int glide = glide_of(x, &highest, jumps, dips, common->max_jumps);
    bool is_hit = glide > common->bar;
    if (!is_hit && highest + kHiddenRise > params->height_bar) {
      load_start(x, listed.residue, block, params);
      is_hit = greatest_height(x, params->height_bar, jumps, common->max_jumps) > params->height_bar;
    }
    if (is_hit) add_hit(outbox, (ulong)listed.index << kPartBlockBits | block, glide, 1);
    if (glide <= kLongGlide || glide == kUnfinished) continue;
    global uint* total = outbox->counters.segment_totals[segment_of_class(listed.index, params)];
    ATOMIC_ADD_64(total, (ulong)(glide - kLongGlide));
  }
}
