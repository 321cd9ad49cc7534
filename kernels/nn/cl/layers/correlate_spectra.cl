// The conjugate spectrum of the gradient of fftconv's filters. A lane is one frequency of one line of a channel, and
// adds each sample's input times the conjugate of its gradient. `sums` is [line][real, imaginary][frequency][channel].
SCALAR_KERNEL void correlate_spectra(Launch launch, Spectra args, global Status* status, global const float* inputs,
                                     global const float* gradients, global float* sums) {
  const uint lane = first_lane(launch);
  if (lane >= launch.end) return;
  const uint line = quotient(lane, args.signals.width);
  const uint channel = quotient(line, args.signals.height);
  const uint columns = channel < args.channels ? args.signals.columns.value : 0;
  float re = 0;
  float im = 0;
  for (uint first = lane * columns; first < (lane + 1) * columns; first += 4) {
    UNROLLED
    for (uint i = 0; i < 4; ++i) {
      const float a = inputs[first + i];
      const float b = inputs[args.imaginary + first + i];
      re = fma(b, gradients[args.imaginary + first + i], fma(a, gradients[first + i], re));
      im = fma(b, gradients[first + i], fma(a, -gradients[args.imaginary + first + i], im));
    }
  }
  const uint plane = args.signals.width.value * args.pitch.value;
  const uint place =
      2 * plane * rest_of(line, args.signals.height) + rest_of(lane, args.signals.width) * args.pitch.value + channel;
  sums[place] = checked_and_floored(re, status);
  sums[plane + place] = checked_and_floored(im, status);
}
