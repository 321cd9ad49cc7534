// Sums delays and finds the best: first in each work-item, then in its group, then in the outbox.

typedef struct {
  ulong total;
  int best;  // -1 until there is one
  uint best_offset;
} Score;

typedef struct {
  uint total[2];
  int best;
  uint best_offset;
} GroupScore;

INLINE void consider(Score* score, int delay, uint offset) {
  if (delay > score->best || (delay == score->best && offset < score->best_offset)) {
    score->best = delay;
    score->best_offset = offset;
  }
}

// Takes effect at the next barrier.
INLINE void clear_group_score(local GroupScore* group) {
  if (get_local_id(0) != 0) return;
  group->total[0] = group->total[1] = 0;
  group->best = -1;
  group->best_offset = UINT_MAX;
}

// OpenCL 1.2 promises no 64-bit atomics. Whoever wraps the low word carries into the high one.
#define ATOMIC_ADD_64(words, addend)                                                  \
  do {                                                                                \
    const uint low = (uint)(addend);                                                  \
    const uint high = (uint)((addend) >> 32) + (atomic_add(&(words)[0], low) > ~low); \
    if (high != 0) atomic_add(&(words)[1], high);                                     \
  } while (0)

// Every work-item of the group must call this. The group reports its best unless another has already done better,
// judged by delay and then by the top bits of the offset. The piece's best therefore always gets through.
INLINE void publish(Score score, local GroupScore* group, global const DelayPlan* plan, global Outbox* outbox) {
  if (score.best >= 0) {
    ATOMIC_ADD_64(group->total, score.total);
    atomic_max(&group->best, score.best);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (score.best == group->best) atomic_min(&group->best_offset, score.best_offset);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0 && group->best >= 0) {
    const ulong total = upsample(group->total[1], group->total[0]);
    ATOMIC_ADD_64(outbox->counters.total, total);
    const uint key = (uint)group->best << 16 | (0xffff - (group->best_offset >> plan->position_shift));
    // Above the bar it has been reported already.
    if (atomic_max(&outbox->counters.best_key, key) <= key && group->best <= plan->plan.bar) {
      report(outbox, group->best_offset, group->best, 1);
    }
  }
}
