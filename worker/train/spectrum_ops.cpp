#include "worker/train/spectrum_ops.h"

#include "kernels/nn/exact_math.h"

namespace burro::train {
namespace {

// Fours while there are any, and then the primes from the smallest.
uint next_radix(uint rest) {
  if (rest % 4 == 0) return 4;
  uint prime = 2;
  while (rest % prime != 0) ++prime;
  return prime;
}

std::vector<float> turns_for(uint length) {
  // In quarters of a step, and folded into the first half turn, where a float holds the angle best.
  const auto cosine = [&](uint quarters) {
    const uint rest = quarters % (4 * length);
    return nn::cosine_of_turns(static_cast<float>(std::min(rest, 4 * length - rest) / (4.0 * length)));
  };
  std::vector<float> turns;
  for (uint n = 0; n < length; ++n) turns.insert(turns.end(), {cosine(4 * n), cosine(4 * n + length)});
  return turns;
}

}  // namespace

BufferId spectrum_forward(PassWriter& pass, const Stage& stage) {
  const Layer& layer = stage.layer;
  const uint length = signal_length(layer.input);
  const BufferId turns = pass.buffers.table("the turns of " + layer.name, turns_for(length));
  BufferId in = stage.in;
  bool side = false;
  for (uint joined = 1; joined < length; side = !side) {
    const uint radix = next_radix(length / joined);
    const bool is_last = joined * radix == length;
    const BufferId out = is_last ? pass.batch_of("the output of " + layer.name, layer.output)
                                 : pass.buffers.floats(side ? "a transform's odd stages" : "a transform's even stages",
                                                       2 * layer.input.size() * pass.columns);
    const nn::Spectrum job{.columns = nn::divisor(pass.columns),
                           .kept = nn::divisor(is_last ? length / 2 + 1 : length),
                           .stride = nn::divisor(length / (joined * radix)),
                           .joined = nn::divisor(joined),
                           .length = length,
                           .radix = radix,
                           .imaginary = pass.lanes(layer.input)};
    pass.add({"spectrum", job, {turns, in, out}, pass.lanes(is_last ? layer.output : layer.input), 2 * radix});
    in = out;
    joined *= radix;
  }
  return in;
}

}  // namespace burro::train
