// The two lists that kernels append to: the queue of starts that a sift leaves to the next kernel, and the outbox's
// hits, which the host reads. Their order differs from run to run, and the host does not depend on it.

// A queue entry is a start's offset, with its weight above it.
#define OFFSET_MASK (((ulong)1 << kOffsetBits) - 1)

// A group gathers the starts that it defers, because a device can only count so fast at one address of global memory.
#define BACKLOG_CAPACITY (MAX_GROUP_SIZE + 1)
typedef struct {
  ulong entries[BACKLOG_CAPACITY];
  uint count;  // goes on past the capacity
  uint position;
} Backlog;

INLINE void put_in_queue(global ulong* queue, uint position, ulong entry, global const PieceParams* params) {
  if (position < params->queue_capacity) queue[position] = entry;
}

// Leaves a start to the kernel that walks whole paths.
INLINE void defer(ulong offset, uint weight, local Backlog* backlog, global ulong* queue, global Outbox* outbox,
                  global const PieceParams* params) {
  const ulong entry = offset | (ulong)weight << kOffsetBits;
  const uint position = atomic_inc(&backlog->count);
  if (position < BACKLOG_CAPACITY) {
    backlog->entries[position] = entry;
  } else {
    put_in_queue(queue, atomic_inc(&outbox->counters.queued), entry, params);
  }
}

// Every work-item of the group must call this, after a barrier.
INLINE void queue_backlog(local Backlog* backlog, global ulong* queue, global Outbox* outbox,
                          global const PieceParams* params) {
  const uint count = min(backlog->count, (uint)BACKLOG_CAPACITY);
  if (get_local_id(0) == 0 && count != 0) backlog->position = atomic_add(&outbox->counters.queued, count);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) {
    put_in_queue(queue, backlog->position + i, backlog->entries[i], params);
  }
}

// Nothing, if the queue overflowed: the host will search the piece again.
INLINE uint deferred_count(global const Outbox* outbox, global const PieceParams* params) {
  return outbox->counters.queued <= params->queue_capacity ? outbox->counters.queued : 0;
}

INLINE ulong deferred_offset(ulong entry) { return entry & OFFSET_MASK; }

INLINE uint deferred_weight(ulong entry) { return (uint)(entry >> kOffsetBits); }

INLINE void add_hit(global Outbox* outbox, ulong offset, int score, uint weight) {
  const uint position = atomic_inc(&outbox->counters.hit_count);
  if (position >= kHitCapacity) return;
  outbox->hits[position].offset = offset;
  outbox->hits[position].score = score;
  outbox->hits[position].weight = weight;
}

// OpenCL 1.2 promises no 64-bit atomics. Whoever wraps the low word carries into the high one.
#define ATOMIC_ADD_64(words, addend)                                                  \
  do {                                                                                \
    const uint low = (uint)(addend);                                                  \
    const uint high = (uint)((addend) >> 32) + (atomic_add(&(words)[0], low) > ~low); \
    if (high != 0) atomic_add(&(words)[1], high);                                     \
  } while (0)
