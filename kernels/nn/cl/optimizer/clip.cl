// The last stage of the gradients' norm, in one lane. Gives the factor of PyTorch's clip_grad_norm_.
SCALAR_KERNEL void find_clip_factor(Launch launch, Clip args, global Status* status, global const float* sums,
                                    global float* factor) {
  if (first_lane(launch) >= launch.end) return;
  float square = 0;
  UNROLLED_FOR_LOADS
  for (uint i = 0; i < kClipLanes; ++i) square += sums[i];
  flag_if_not_finite(magnitude_bits(square), status);
  const float norm = square_root(square) + 1e-6F;
  *factor = args.greatest_norm < norm ? divided(args.greatest_norm, norm) : 1;
}
