// Settles nearly all starts of a piece, from a fixed number of jumps on their low bits.
//
// Maths       A start is "settled" once its height (see layout.h) has been negative without having passed the stage's
//             ceiling: it has then fallen below itself, too soon and too low to matter. A stage that does not watch
//             peaks only compares the ceiling with the height at which the branch begins.
// Stages      Each work-item holds a class, and all classes of a group have as many odd steps. Span by span (see
//             branch.cl), they put the starts that are worth walking on one list, and share it out evenly for
//             FIRST_JUMPS jumps. Those still unsettled go on a second list, and set out again for SECOND_JUMPS jumps.
//             What is left then is deferred to a kernel that walks whole paths.
// Requires    The bar lies above every score that the sieve and the look-ahead can hide.
//             interval_classes.cl or verify/classes.cl comes first, and says what a class is.
// Invariants  Each start that counts either falls below itself without passing the bar, or is deferred, once.
//             Nothing here can overflow, and nothing depends on how wide the starts are.
// Defines     ROUND: the list's places for each work-item. UNROLL: of the first stage. MAX_GROUP_SIZE <= 256.
//             WATCHED_STAGES: how many stages watch peaks, counted from the last.
// CPU twin    measure()

// A list's entry is work-item * 256 + place within its span. The list is filled and emptied in rounds. A round takes
// the spans whose entries begin within ROUND_PLACES places, so the last may run over, by up to 5 / 9 of a span.
#define ROUND_PLACES (ROUND * MAX_GROUP_SIZE < SPAN ? SPAN : ROUND * MAX_GROUP_SIZE)
#define LIST_PLACES (ROUND_PLACES + SPAN * 5 / 9 + 2)

// What is the same for all starts on the list, whichever class they come from.
typedef struct {
  uint stride[LIMBS];  // between the values of neighbours in a span
  int height;          // after the sieve and the fork
  int ceilings[2];
} Branch;

// A fall is not looked for in these first jumps, through which the look-ahead has shown most paths to stay up.
enum { kJumpsBeforeAFall = 2 };

// Whether the stage settles a listed start. The branch must begin at or below the stage's ceiling.
// A path is walked on after its fall: on a GPU, leaving early costs more than it saves.
INLINE bool settles(uint entry, int stage, local const Span* spans, const Branch* branch, JumpTable jumps) {
  const int jump_count = stage == 0 ? FIRST_JUMPS : SECOND_JUMPS;
  const bool watches_peaks = stage + WATCHED_STAGES >= 2;
  uint x[LIMBS];
  FOR_EACH_LIMB(i, LIMBS_FOR(jump_count * kJumpSteps)) x[i] = spans[entry / 256].x[i % SECOND_LIMBS];
  add_product(x, LIMBS_FOR(jump_count * kJumpSteps), branch->stride, kStrideLimbs, entry % 256);
  int raised = branch->height;  // the height, before kJumpFall is taken off for each jump
  int highest = INT_MIN;
  bool has_fallen = false;
  UNROLLED
  for (int j = 0; j < SECOND_JUMPS; ++j) {
    if (j >= jump_count) continue;
    const uint step = jump_entry(x, jumps);
    raised += (int)(step & kOddMask);
    const int fall = (j + 1) * kJumpFall;
    if (watches_peaks) highest = max(highest, raised - fall);
    if (j >= (stage == 0 ? kJumpsBeforeAFall : FIRST_JUMPS)) has_fallen |= raised < fall;
    jump(x, LIMBS_FOR((jump_count - j) * kJumpSteps), step, false);
  }
  return has_fallen & (highest <= branch->ceilings[stage]);
}

// The first stage, for this work-item's share of the list's places from `begin` to `end`. Appends what it leaves to
// `unsettled`. *count includes the `handled` entries of earlier rounds.
INLINE void sift_listed(local const ushort* list, uint begin, uint end, local ushort* unsettled, local uint* count,
                        uint handled, local const Span* spans, const Branch* branch, JumpTable jumps) {
  const uint group_size = get_local_size(0);
  for (uint i = begin + get_local_id(0); i < end;) {
    const uint stop = min(end, i + 32 * group_size);
    uint misses = 0;  // the latest in the lowest bit
    for (; branch->height > branch->ceilings[0] && i < stop; i += group_size) misses = 2 * misses + 1;
#pragma unroll UNROLL
    for (; i < stop; i += group_size) misses = 2 * misses + !settles(list[i], 0, spans, branch, jumps);
    local ushort* place = unsettled + (atomic_add(count, popcount(misses)) - handled);
    while (misses != 0) *place++ = list[i - (take_bit(&misses) + 1) * group_size];
  }
}

// Writes an entry for each bit of the work-item's span that is set.
INLINE void list_marked(local ushort* place, const uint* words) {
  UNROLLED
  for (int i = 0; i < WORDS; ++i) {
    const uint first = get_local_id(0) * 256 + 32 * i;
    for (uint bits = words[i]; bits != 0;) *place++ = first + take_bit(&bits);
  }
}

// Of the classes in the work-group that begins at this place.
INLINE uint odd_steps_at(uint place, global const SiftClass* classes, global const DescentParams* params) {
  if (MAX_GROUP_SIZE == 1) return classes[place].odd_steps;
  uint odd_steps = 0;
  while (params->class_firsts[odd_steps] > place) ++odd_steps;
  return odd_steps;
}

// Up to blocks_per_item blocks of the class at `place`, after `blocks_before` of its starts. None if the place is
// empty. Counts the class in *opened, if its residue really has so many odd steps.
INLINE Stretch open_stretch(uint place, uint odd_steps, uint blocks_before, local uint* opened,
                            global const SiftClass* classes, global const SiftParams* sift_params, JumpTable jumps) {
  global const DescentParams* params = descent_in(sift_params);
  Stretch stretch = {{0}, 0, 0, 0};
  if (MAX_GROUP_SIZE > 1 && place >= params->class_ends[odd_steps]) return stretch;
  const SiftClass listed = classes[place];
  const ulong residue = residue_of(listed);
  stretch.block = blocks_before + (residue < params->common.begin);
  const uint end_block = params->end_block + (residue < params->end_residue);
  stretch.count = min(max(end_block, stretch.block) - stretch.block, params->blocks_per_item);
  stretch.phase = params->origin_phase + (uint)(residue % 9) * params->phase_per_offset + stretch.block % 9;
  if (load_class(stretch.x, listed, stretch.block, sift_params, jumps) == odd_steps) atomic_inc(opened);
  return stretch;
}

// `begin` has a meaning only after a full round, and then `first` has not passed `marked`.
INLINE bool has_more_rounds(uint first, uint begin, uint marked) { return first <= marked && first + begin < marked; }

// A work-group takes some classes through one stretch of blocks. A "turn" takes one span of one branch of each.
kernel void sift_paths(global const SiftParams* restrict sift_params, global const uint* restrict jump_table,
                       global const SiftClass* restrict classes, global const ulong* restrict lookahead,
                       global ulong* restrict queue, global Outbox* restrict outbox) {
  LOAD_JUMP_TABLE(jumps, jump_table);
  local Span spans[MAX_GROUP_SIZE];
  local ushort list[LIST_PLACES];
  local ushort unsettled[LIST_PLACES];
  local uint marked_count;  // this and the next count over all turns, so that no barrier is spent on clearing them
  local uint unsettled_count;
  local uint round_end;  // the place after a full round's last entry
  local uint opened;
  local Backlog backlog;

  global const DescentParams* params = descent_in(sift_params);
  const uint item = get_local_id(0);
  const uint group_size = get_local_size(0);
  if (item == 0) marked_count = unsettled_count = opened = backlog.count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint groups_per_block = params->common.residue_count / group_size;
  const uint blocks_before = (uint)get_group_id(0) / groups_per_block * params->blocks_per_item;
  const uint first_place = (uint)get_group_id(0) % groups_per_block * group_size;
  const uint odd_steps = odd_steps_at(first_place, classes, params);
  const Stretch stretch =
      open_stretch(first_place + item, odd_steps, blocks_before, &opened, classes, sift_params, jumps);
  const int height = (int)odd_steps * kOddRise - (int)params->common.depth * kStepFall;
  const uint split = params->split;
  const uint blocks = min(params->most_blocks - blocks_before, params->blocks_per_item);
  const uint turns = (((blocks - 1) >> split) / SPAN + 1) << split;

  uint marked_before = 0;
  uint handled = 0;
  for (uint turn = 0; turn < turns; ++turn) {
    const Fork fork = params->forks[turn & ((1u << split) - 1)];
    if (height + fork.dip < 0) continue;
    const Span span = span_of(&stretch, odd_steps, (turn >> split) * SPAN << split, fork, params);
    uint words[WORDS];
    const uint count = mark_starts(words, &span, &stretch, odd_steps + fork.odd_steps, params, lookahead);
    const uint position = atomic_add(&marked_count, count) - marked_before;
    Branch branch = {{0}, height + fork.rise, {params->ceilings[0], params->ceilings[1]}};
    FOR_EACH_LIMB(i, kStrideLimbs)
    branch.stride[i] = params->powers_of_three[odd_steps + fork.odd_steps][i % kPowerLimbs];
    barrier(CLK_LOCAL_MEM_FENCE);

    spans[item] = span;
    const uint marked = marked_count - marked_before;
    marked_before += marked;
    uint first = 0;  // how many of the turn's entries come before the list's place 0
    uint begin = 0;  // the places before it are those that the last round ran over into
    do {
      const uint place = position - first;
      if (place < ROUND_PLACES) list_marked(list + place, words);
      if (place < ROUND_PLACES && place + count >= ROUND_PLACES) round_end = place + count;
      barrier(CLK_LOCAL_MEM_FENCE);

      const uint end = marked - first < ROUND_PLACES ? marked - first : round_end;
      sift_listed(list, begin, end, unsettled, &unsettled_count, handled, spans, &branch, jumps);
      barrier(CLK_LOCAL_MEM_FENCE);

      const uint waiting = unsettled_count - handled;
      handled += waiting;
      for (uint i = item; i < waiting; i += group_size) {
        const uint entry = unsettled[i];
        if (branch.height <= branch.ceilings[1] && settles(entry, 1, spans, &branch, jumps)) continue;
        const uint block = spans[entry / 256].block + (entry % 256 << split);
        defer(offset_of(first_place + entry / 256, block, classes, sift_params), 1, &backlog, queue, outbox,
              &params->common);
      }
      first += ROUND_PLACES;
      begin = end - ROUND_PLACES;
    } while (has_more_rounds(first, begin, marked));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) atomic_add(&outbox->counters.classes_sifted, opened);
  queue_backlog(&backlog, queue, outbox, &params->common);
}
