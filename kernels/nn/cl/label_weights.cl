// The weight of each place's class, or 0 in a column that holds no sample. One lane each.
SCALAR_KERNEL void label_weights(Launch launch, PositionScore job, global Status* status, global const float* labels,
                                 global const float* class_weights, global float* out) {
  const uint place = first_lane(launch);
  if (place >= launch.end) return;
  out[place] =
      settled(if_live(class_weights[to_whole(labels[place])], rest_of(place, job.columns), launch), launch, status);
}
