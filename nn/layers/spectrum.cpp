// `spectrum`: the squared magnitudes of each signal's Fourier transform.
#include "nn/layers/fourier.h"
#include "nn/layers/list.h"

namespace burro::nn {
namespace {

// A signal is a line of an image, or all of a flat sample.
uint signal_length(const Shape& input) { return input.pixels() == 1 ? input.channels : input.width; }

struct SpectrumLayer final : LayerType {
  SpectrumLayer() : LayerType{{.word = "spectrum", .has_backward = false}} {}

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
    const Tensor squares = pass.batch_of(layer.output);
    return add_transform(pass, node.inputs[0], {static_cast<uint>(layer.input.size()) / length, length, pass.columns},
                         &squares);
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

LayerTypes spectrum_layers() { return one_of_each<SpectrumLayer>(); }

}  // namespace burro::nn
