// The Fourier transform that `spectrum` and `fftconv` share.
#pragma once

#include "kernels/nn/exact_math.h"
#include "nn/graph/pass_builder.h"

namespace burro::nn {

// exp(-2 pi i n / period) for n below `count`, as pairs of floats.
inline Tensor add_roots_of_unity(PassBuilder& pass, uint period, uint count) {
  // In quarters of a step, and folded into the first half turn, where a float holds the angle best.
  const auto cosine = [&](uint quarters) {
    const uint rest = quarters % (4 * period);
    return cosine_of_turns(static_cast<float>(std::min(rest, 4 * period - rest) / (4.0 * period)));
  };
  std::vector<float> roots;
  for (uint n = 0; n < count; ++n) roots.insert(roots.end(), {cosine(4 * n), cosine(4 * n + period)});
  return pass.buffers.add_constant("the roots of unity of " + pass.label, roots);
}

// Signals that lie as [signal][place][column]. Complex ones have all real parts first.
struct Signals {
  uint count = 0;
  uint length = 0;
  uint columns = 0;

  [[nodiscard]] uint size() const { return count * length * columns; }
  [[nodiscard]] Tensor complex_array(const PassBuilder& pass) const {
    return pass.array(std::uint64_t{2} * count * length * columns);
  }
};

// Transforms complex signals. With `squares` it takes real ones, and puts their squared magnitudes into that batch.
inline Tensor add_transform(PassBuilder& pass, Tensor values, const Signals& signals, const Tensor* squares = nullptr) {
  const uint length = signals.length;
  const Tensor twiddles = add_roots_of_unity(pass, length, length);
  for (uint joined = 1; joined < length;) {
    // Fours while there are any, and then the primes from the smallest.
    const uint rest = length / joined;
    uint radix = rest % 4 == 0 ? 4 : 2;
    while (rest % radix != 0) ++radix;
    const bool takes_real = squares != nullptr && joined == 1;
    const bool is_double = rest % 16 == 0 && squares == nullptr;  // it rounds otherwise than two stages would
    if (is_double) radix = 16;
    const bool gives_squares = squares != nullptr && radix == rest;
    const uint kept = gives_squares ? length / 2 + 1 : is_double ? length / 16 : length;
    const FourierStage args{.columns = divisor(signals.columns),
                            .kept = divisor(kept),
                            .stride = divisor(rest / radix),
                            .joined = divisor(joined),
                            .length = length,
                            .radix = radix,
                            .imaginary = signals.size(),
                            .takes_real = takes_real ? 1U : 0U,
                            .gives_squares = gives_squares ? 1U : 0U};
    values = pass.add(is_double ? "fourier_stages" : "fourier_stage", args, {twiddles, values},
                      {gives_squares ? *squares : signals.complex_array(pass)}, signals.count * kept * signals.columns,
                      is_double ? 64 : 2 * radix);
    joined *= radix;
  }
  return values;
}

}  // namespace burro::nn
