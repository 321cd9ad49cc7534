// `spectrum`: the squared magnitudes of each signal's Fourier transform.
#include "kernels/nn/exact_math.h"
#include "nn/layers/list.h"

namespace burro::nn {
namespace {

// A signal is a line of an image, or all of a flat sample.
uint signal_length(const Shape& input) { return input.pixels() == 1 ? input.channels : input.width; }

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
    return cosine_of_turns(static_cast<float>(std::min(rest, 4 * length - rest) / (4.0 * length)));
  };
  std::vector<float> turns;
  for (uint n = 0; n < length; ++n) turns.insert(turns.end(), {cosine(4 * n), cosine(4 * n + length)});
  return turns;
}

struct SpectrumLayer final : LayerType {
  SpectrumLayer() : LayerType{{.word = "spectrum", .stem = "spectrum", .example = "spectrum", .has_backward = false}} {}

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    Shape shape = layer.input;
    const uint length = signal_length(shape);
    if (shape.width > 1 && shape.width < 16 && shape.height > 4 * shape.width) {
      throw InputError{
          fmt::format("transforms along the width, and {} looks as if time runs along the height; save the array as "
                      "(samples, sensors, time)",
                      shape.text())};
    }
    if (length < 2 || length > kMaxSignal) {
      throw InputError{
          fmt::format("needs signals of 2 to {} values, along the width, but gets {}", kMaxSignal, shape.text())};
    }
    (shape.pixels() == 1 ? shape.channels : shape.width) = length / 2 + 1;
    return shape;
  }

  [[nodiscard]] bool takes_halves(const Layer& /*layer*/) const override { return false; }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    const Layer& layer = node.layer;
    const uint length = signal_length(layer.input);
    const Tensor turns = pass.buffers.add_constant("the turns of " + layer.name, turns_for(length));
    Tensor values = node.inputs[0];
    for (uint joined = 1; joined < length;) {
      const uint radix = next_radix(length / joined);
      const bool is_last = joined * radix == length;
      const Tensor out = is_last ? pass.batch_of(layer.output) : pass.array(2 * layer.input.size() * pass.columns);
      const Spectrum args{.columns = divisor(pass.columns),
                          .kept = divisor(is_last ? length / 2 + 1 : length),
                          .stride = divisor(length / (joined * radix)),
                          .joined = divisor(joined),
                          .length = length,
                          .radix = radix,
                          .imaginary = pass.lanes(layer.input)};
      values = pass.add("spectrum", args, {turns, values}, {out}, pass.lanes(is_last ? layer.output : layer.input),
                        2 * radix);
      joined *= radix;
    }
    return values;
  }

  std::vector<Tensor> backward(PassBuilder& /*pass*/, const Node& /*node*/, const Backward& /*from*/) const override {
    throw std::logic_error{"a spectrum has no backward pass"};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {.expression =
                fmt::format("torch.fft.rfft({{0}}, dim={}).abs().square()", layer.input.pixels() == 1 ? 1 : 3)};
  }
};

}  // namespace

LayerTypes spectrum_layers() {
  static const SpectrumLayer spectrum;
  return {&spectrum};
}

}  // namespace burro::nn
