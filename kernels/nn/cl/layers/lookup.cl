// Learned vectors for tokens and for positions. A place is one position of one sample.
//
// A token's gradient is a sum over the places that hold it. To fix the order of that sum without atomics, the places
// are sorted by token, stably.

SCALAR_KERNEL void embed(Launch launch, Lookup args, global Status* status, global const float* state,
                         global const float* tokens, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint token = to_whole(tokens[rest_of(at, args.places)]);
  store_batch(state[args.offset + quotient(at, args.places) * args.pitch + token], out, at);
}

// The first index from `begin` to `end` whose place holds at least this token.
static inline uint lower_bound_of(float token, uint begin, uint end, global const float* tokens,
                                  global const uint* sorted) {
  while (begin < end) {
    const uint middle = begin + (end - begin) / 2;
    const bool is_before = tokens[sorted[middle]] < token;
    begin = is_before ? middle + 1 : begin;
    end = is_before ? end : middle;
  }
  return begin;
}

// The first stage of a merge sort: each place finds its rank within its run.
SCALAR_KERNEL void sort_runs(Launch launch, Lookup args, global Status* status, global const float* tokens,
                             global uint* sorted) {
  const uint place = first_lane(launch);
  if (place >= launch.end) return;
  const uint begin = place - rest_of(place, args.run);
  uint rank = begin;
  for (uint other = begin; other < min(begin + args.run.value, args.places.value); ++other)
    rank += tokens[other] < tokens[place] + (other < place ? 1.0F : 0.0F) ? 1 : 0;
  sorted[rank] = place;
}

// Merges each pair of sorted runs: a place moves past those of the other run that must precede it.
SCALAR_KERNEL void merge_runs(Launch launch, Lookup args, global Status* status, global const float* tokens,
                              global const uint* in, global uint* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint run = quotient(at, args.run);
  const uint begin = min((run ^ 1) * args.run.value, args.places.value);
  const uint end = min(begin + args.run.value, args.places.value);
  const float bar = tokens[in[at]] + to_real(run % 2);
  out[at - run % 2 * args.run.value + lower_bound_of(bar, begin, end, tokens, in) - begin] = in[at];
}

// Where each token begins among the sorted places. It has one lane more than there are tokens.
SCALAR_KERNEL void find_tokens(Launch launch, Lookup args, global Status* status, global const float* tokens,
                               global const uint* sorted, global uint* starts) {
  const uint token = first_lane(launch);
  if (token >= launch.end) return;
  starts[token] = lower_bound_of(to_real(token), 0, args.places.value, tokens, sorted);
}

static inline uint end_of_piece(uint index, Lookup args) { return (quotient(index, args.run) + 1) * args.run.value; }

// The sorted places are cut at each new token, and at each multiple of `run`. Lane (index, channel) adds up the piece
// that begins at its index, if one does.
SCALAR_KERNEL void sum_pieces(Launch launch, Lookup args, global Status* status, global const float* tokens,
                              global const uint* sorted, global const uint* starts, ConstBatch gradient,
                              global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint first = quotient(at, args.channels);
  const uint token = to_whole(tokens[sorted[first]]);
  if (first != starts[token] && rest_of(first, args.run) != 0) return;
  const uint end = min(starts[token + 1], end_of_piece(first, args));
  float sum = 0;
  UNROLLED_BY_8
  for (uint i = first; i < end; ++i)
    sum += load_batch(gradient, rest_of(at, args.channels) * args.places.value + sorted[i]);
  sums[at] = sum;
}

// Lane (channel, token) adds the token's pieces.
SCALAR_KERNEL void token_gradients(Launch launch, Lookup args, global Status* status, global const uint* starts,
                                   global const float* sums, global float* gradients) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint token = rest_of(at, args.entries);
  const uint channel = quotient(at, args.entries);
  float sum = 0;
  for (uint i = starts[token]; i < starts[token + 1]; i = end_of_piece(i, args))
    sum += sums[i * args.channels.value + channel];
  global float* gradient = gradients + args.offset + channel * args.pitch + token;
  *gradient = checked_and_floored(args.is_tied != 0 ? *gradient + sum : sum, status);
}

// Lane (channel, position) adds its samples.
SCALAR_KERNEL void position_gradients(Launch launch, Lookup args, global Status* status, ConstBatch gradient,
                                      global float* gradients) {
  const uint row = first_lane(launch);
  if (row >= launch.end) return;
  float sum = 0;
  for (uint first = row * args.columns.value; first < (row + 1) * args.columns.value; first += 4) {
    UNROLLED
    for (uint i = 0; i < 4; ++i) sum += load_batch(gradient, first + i);
  }
  gradients[args.offset + quotient(row, args.positions) * args.pitch + rest_of(row, args.positions)] =
      checked_and_floored(sum, status);
}
