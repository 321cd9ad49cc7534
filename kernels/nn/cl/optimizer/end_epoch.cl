// The finaliser of SplitMix64.
static inline ulong mixed(ulong word) {
  word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9UL;
  word = (word ^ word >> 27) * 0x94D049BB133111EBUL;
  return word ^ word >> 31;
}

// Keeps a copy of the model, unless the run has diverged. Adds mixed(index * 2^32 + bits) of every value of the state
// to the status's wrapping sum, in which the order does not matter. kEpochLanes lanes share a block.
SCALAR_KERNEL void end_epoch(Launch launch, EpochEnd args, global Status* status, global const uint* state,
                             global uint* kept_model) {
  const uint lane = first_lane(launch);
  if (lane >= launch.end || status->alarm <= status->pass.step) return;
  ulong sum = 0;
  const uint first = lane / kEpochLanes * kEpochLanes * kEpochTurns + lane % kEpochLanes;
  for (uint at = first; at < min(first + kEpochLanes * kEpochTurns, args.state_size); at += kEpochLanes) {
    const uint bits = state[at];
    sum += mixed(widened(at) << 32 | bits);
    if (at < args.model_size) kept_model[at] = bits;
  }
  const ulong low_sum = widened(atomic_add(&status->state_sum_low, low_half(sum))) + low_half(sum);
  atomic_add(&status->state_sum_high, low_half((sum >> 32) + (low_sum >> 32)));
}
