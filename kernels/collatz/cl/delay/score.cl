// What the delay kernels share: finding a window (see walk.cl), and keeping the score. They sum delays and find the
// best first in each work-item, then in its group, then in the outbox.

// The window for a path that has taken the steps of `stage`.
INLINE uint window_slot(global const Windows* windows, uint stage, uint odd_steps) {
  const uint shortfall = windows->most_odd_steps[stage] - odd_steps;
  return stage * kWindowsPerStage + min(shortfall, (uint)kWindowsPerStage - 1);
}

typedef struct {
  ulong total;
  ulong best;  // a rank; 0 until there is one
} Score;

typedef struct {
  uint total[2];
  uint best[2];  // low and high word
} GroupScore;

// Longer delays rank higher, and among equal ones the smaller start.
INLINE ulong rank_of(uint delay, ulong offset) { return (ulong)delay << kOffsetBits | (offset ^ OFFSET_MASK); }

INLINE void count_start(Score* score, bool counts, uint delay, ulong offset, uint weight) {
  const ulong rank = counts ? rank_of(delay, offset) : 0;
  score->total += counts ? delay * weight : 0;
  score->best = rank > score->best ? rank : score->best;
}

// Takes effect at the next barrier.
INLINE void clear_group_score(local GroupScore* group) {
  if (get_local_id(0) != 0) return;
  group->total[0] = group->total[1] = group->best[0] = group->best[1] = 0;
}

// Every work-item of the group must call this. The group reports its best unless another has already done better,
// judged by delay and then by the top bits of the offset. The piece's best therefore always gets through.
INLINE void publish(Score score, local GroupScore* group, global const DelayParams* params, global Outbox* outbox) {
  const uint high = (uint)(score.best >> 32);
  if (score.best != 0) {
    ATOMIC_ADD_64(group->total, score.total);
    atomic_max(&group->best[1], high);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (high == group->best[1]) atomic_max(&group->best[0], (uint)score.best);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0 && group->best[1] != 0) {
    const ulong total = upsample(group->total[1], group->total[0]);
    ATOMIC_ADD_64(outbox->counters.total, total);
    const ulong best = upsample(group->best[1], group->best[0]);
    const int delay = (int)(best >> kOffsetBits);
    const ulong offset = ~best & OFFSET_MASK;
    const uint key = (uint)delay << 16 | (0xffff - (uint)(offset >> params->position_shift));
    // Above the bar it has been reported already.
    if (atomic_max(&outbox->counters.best_key, key) <= key && delay <= params->common.bar)
      add_hit(outbox, offset, delay, 1);
  }
}
