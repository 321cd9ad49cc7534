// `fftconv1024`: a long causal filter for each channel, applied along the width through the Fourier transform.
#include <bit>

#include "nn/layers/fourier.h"
#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

constexpr std::string_view kTorchFftConv = R"(class FftConv(nn.Conv2d):
    """A causal filter for each channel, applied along the width through the FFT."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        length = x.shape[3]
        taps = self.weight[:, 0].flip(2)[:, :, :length]
        size = 2 ** (length + taps.shape[2] - 2).bit_length()
        y = torch.fft.irfft(torch.fft.rfft(x, size) * torch.fft.rfft(taps, size), size)[..., :length]
        return y if self.bias is None else y + self.bias[:, None, None]
)";

uint padded_length(const Layer& layer) { return std::bit_ceil(layer.input.width); }

// The ops of kernels/nn/cl/layers/fourier.cl. The filters lie in the state as one signal with a column for each
// channel.
class FftConvolution {
 public:
  FftConvolution(PassBuilder& pass, const Node& node) : pass_{pass}, node_{node} {}

  Tensor add_spectra_of_batch(const Tensor& batch) { return add_spectra(batch, signals_, twist_of_signals()); }
  Tensor add_spectra_of_filters() { return add_spectra(pass_.state, filters_, twist_of_filters()); }

  // Backwards, the filters' spectra are conjugated, and there is no bias.
  Tensor add_filtering(const Tensor& filters, const Tensor& spectra, bool is_backward) {
    const Tensor product = pass_.add("multiply_spectra", spectra_arguments(is_backward ? -1 : 1), {filters, spectra},
                                     {signals_.complex_array(pass_)}, signals_.size(), 2);
    Twist twist = twist_of_signals();
    twist.has_bias = layer_.has_bias && !is_backward ? 1 : 0;
    twist.bias = layer_.has_bias ? node_.offset(1) : 0;
    return add_signals(product, signals_, twist, pass_.batch_of(layer_.input));
  }

  void add_filter_gradients(const Tensor& of_inputs, const Tensor& of_gradients) {
    const uint lines = layer_.input.height;
    const Tensor sums = pass_.add("correlate_spectra", spectra_arguments(1), {of_inputs, of_gradients},
                                  {pass_.array(std::uint64_t{2} * lines * filters_.size())}, lines * filters_.size(),
                                  4 * pass_.columns);
    add_signals(pass_.add_reduction(sums, lines, 2 * filters_.size()), filters_, twist_of_filters(), pass_.gradients);
  }

 private:
  [[nodiscard]] Twist twist_for(const Signals& complex, uint length) const {
    return {.columns = divisor(complex.columns),
            .length = divisor(length),
            .padded = divisor(complex.length),
            .imaginary = complex.size(),
            .used = std::min(length, layer_.input.width),
            .scale = 1 / static_cast<float>(complex.length),
            .lines = divisor(layer_.input.height)};
  }

  [[nodiscard]] Twist twist_of_signals() const { return twist_for(signals_, layer_.input.width); }

  [[nodiscard]] Twist twist_of_filters() const {
    Twist twist = twist_for(filters_, layer_.window.width);
    twist.offset = node_.offset(0);
    twist.is_reversed = 1;
    return twist;
  }

  [[nodiscard]] Spectra spectra_arguments(float sign) const {
    return {pass_.grid({1, layer_.input.height, signals_.length}), signals_.size(), layer_.input.channels,
            divisor(filters_.columns), sign};
  }

  Tensor add_spectra(const Tensor& real, const Signals& complex, const Twist& twist) {
    const Tensor twisted =
        pass_.add("twist", twist, {twists_, real}, {complex.complex_array(pass_)}, complex.size(), 2);
    return add_transform(pass_, twisted, complex);
  }

  Tensor add_signals(const Tensor& conjugates, const Signals& complex, const Twist& twist, const Tensor& real) {
    return pass_.add("untwist", twist, {pass_.state, twists_, add_transform(pass_, conjugates, complex)}, {real},
                     complex.count * twist.length.value * complex.columns, 2);
  }

  PassBuilder& pass_;
  const Node& node_;
  const Layer& layer_ = node_.layer;
  Signals signals_{layer_.input.channels * layer_.input.height, padded_length(layer_), pass_.columns};
  Signals filters_{1, signals_.length, round_up(layer_.input.channels, kWidestVector)};
  Tensor twists_ = add_roots_of_unity(pass_, 4 * signals_.length, signals_.length);
};

struct FftConvolutionLayer final : LayerType {
  FftConvolutionLayer() : LayerType{{.word = "fftconv", .example = "fftconv1024"}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.window.width = scanner.whole("the number of taps", 1, kMaxSide);
    layer.is_causal = true;
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return std::to_string(layer.window.width); }
  [[nodiscard]] std::vector<LayerOption> options() const override { return {no_bias_option()}; }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    if (layer.input.width > 1) return layer.input;
    throw InputError{fmt::format(
        R"(filters along the width, but gets {}; a signal has the "shape" [channels, 1, time])", layer.input.text())};
  }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    const uint channels = layer.input.channels;
    const uint taps = layer.window.width;
    std::vector<TensorSpec> tensors{{layer.name + ".weight", {channels, 1, 1, taps}, 0, taps, channels * taps}};
    if (layer.has_bias) tensors.push_back({layer.name + ".bias", {channels}, 0, taps, channels * taps});
    return tensors;
  }

  // Each of two transforms takes 8 for each place and each doubling of the length.
  [[nodiscard]] std::uint64_t multiply_adds(const Layer& layer) const override {
    const std::uint64_t signals = layer.input.size() / layer.input.width;
    return signals * padded_length(layer) * 16 * std::countr_zero(padded_length(layer));
  }

  [[nodiscard]] bool needs_image(const Layer& /*layer*/) const override { return true; }
  [[nodiscard]] bool looks_ahead(const Layer& /*layer*/) const override { return false; }
  [[nodiscard]] bool takes_halves(const Layer& /*layer*/) const override { return false; }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    FftConvolution ops{pass, node};
    node.saved = {ops.add_spectra_of_filters(), ops.add_spectra_of_batch(node.inputs[0])};
    return ops.add_filtering(node.saved[0], node.saved[1], /*is_backward=*/false);
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    FftConvolution ops{pass, node};
    const Tensor spectra = ops.add_spectra_of_batch(from.gradient);
    if (node.is_trained) ops.add_filter_gradients(node.saved[1], spectra);
    if (node.is_trained && node.layer.has_bias) add_bias_gradients(pass, from.gradient, node.offset(1));
    if (!from.needs_input_gradient) return {};
    return {ops.add_filtering(node.saved[0], spectra, /*is_backward=*/true)};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {.module = fmt::format("FftConv({0}, {0}, (1, {1}), groups={0}, {2})", layer.input.channels,
                                  layer.window.width, torch_bias(layer)),
            .definition = kTorchFftConv};
  }
};

}  // namespace

LayerTypes fft_convolution_layers() { return one_of_each<FftConvolutionLayer>(); }

}  // namespace burro::nn
