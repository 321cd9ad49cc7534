// The weight of each place's class, or 0 for an ignored label and in a column that holds no sample. One lane each.
SCALAR_KERNEL void label_weights(Launch launch, WeightedScore args, global Status* status, global const float* labels,
                                 global const float* class_weights, global float* out) {
  const uint place = first_lane(launch);
  if (place >= launch.end) return;
  const float weight = labels[place] == args.ignored ? 0 : class_weights[to_whole(labels[place])];
  out[place] = checked_and_floored(if_live(weight, rest_of(place, args.places.columns), status), status);
}
