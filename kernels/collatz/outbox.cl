// The two lists that kernels append to. Their order differs from run to run, and the host does not depend on it.

// A queue entry is a start's offset, with its weight above it.
#define QUEUE_WEIGHT_SHIFT 48

// Leaves a start to the kernel that walks whole paths.
INLINE void defer(global ulong* queue, global Outbox* outbox, global const Plan* plan, ulong offset, uint weight) {
  const uint position = atomic_inc(&outbox->counters.queued);
  if (position < plan->queue_capacity) queue[position] = offset | (ulong)weight << QUEUE_WEIGHT_SHIFT;
}

// Nothing, if the queue overflowed: the host will search the piece again.
INLINE uint deferred_count(global const Outbox* outbox, global const Plan* plan) {
  return outbox->counters.queued <= plan->queue_capacity ? outbox->counters.queued : 0;
}

INLINE ulong deferred_offset(ulong entry) { return entry & (((ulong)1 << QUEUE_WEIGHT_SHIFT) - 1); }

INLINE uint deferred_weight(ulong entry) { return (uint)(entry >> QUEUE_WEIGHT_SHIFT); }

INLINE void report(global Outbox* outbox, ulong offset, int score, uint weight) {
  const uint position = atomic_inc(&outbox->counters.reported);
  if (position >= kReportCapacity) return;
  outbox->reports[position].offset = offset;
  outbox->reports[position].score = score;
  outbox->reports[position].weight = weight;
}
