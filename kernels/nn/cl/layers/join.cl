// Sums, products and copies of whole batches, value by value.

// It also adds the gradients that a value gets from its users. `seen` is read only to undo the ReLU that gave the
// value.
VECTOR_KERNEL void add_values(Launch launch, Sum args, global Status* status, ConstBatch a, ConstBatch b,
                              ConstBatch seen, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real signs = args.undoes_relu != 0 ? load_batch(seen, at) : splat(0);
  const Real sum = checked_and_floored(load_batch(a, at) + load_batch(b, at), status);
  store_batch(sloped(sum, args.undoes_relu != 0 ? signs : sum, args.slope), out, at);
}

VECTOR_KERNEL void multiply_values(Launch launch, Sum args, global Status* status, ConstBatch a, ConstBatch b,
                                   Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  store_batch(checked_and_floored(load_batch(a, at) * load_batch(b, at), status), out, at);
}

// In place, where no transpose applies these factors. Like a transpose, it raises no alarm.
VECTOR_KERNEL void scale_queries_and_keys(Launch launch, QueryKeyFactors args, global Status* status,
                                          global float* values) {
  const uint at = first_lane(launch);
  if (at >= launch.end || at >= 2 * args.count) return;
  store(times(load(values, at), splat(at < args.count ? args.of_queries : args.of_keys)), values, at);
}

// From floats to halves, and back.
VECTOR_KERNEL void narrow(Launch launch, Sum args, global Status* status, global const float* in, Batch out) {
  const uint at = first_lane(launch);
  if (at < launch.end) store_batch(load(in, at), out, at);
}

VECTOR_KERNEL void widen(Launch launch, Sum args, global Status* status, ConstBatch in, global float* out) {
  const uint at = first_lane(launch);
  if (at < launch.end) store(load_batch(in, at), out, at);
}

VECTOR_KERNEL void copy_values(Launch launch, Copy args, global Status* status, ConstBatch in, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint row = quotient(at, args.row_length);
  const uint from = args.from + (args.from_gap != 0 ? status->pass.position + row * args.from_gap : 0);
  const uint to = args.to + (args.to_gap != 0 ? status->pass.position + row * args.to_gap : 0);
  store_batch(load_batch(in, from + at), out, to + at);
}

// Adds each position's learned vector.
VECTOR_KERNEL void add_positions(Launch launch, Lookup args, global Status* status, global const float* state,
                                 ConstBatch in, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint row = quotient(at, args.columns);
  const float learned = state[args.offset + quotient(row, args.positions) * args.pitch + rest_of(row, args.positions)];
  store_batch(checked_and_floored(load_batch(in, at) + learned, status), out, at);
}
