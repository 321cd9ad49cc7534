// `32c5z`: a convolution of 32 filters of 5x5. With "z" its input is padded by half the window.
#include "nn/layers/list.h"
#include "nn/layers/product.h"
#include "nn/layers/window.h"

namespace burro::nn {
namespace {

Extent half_of(Extent window) { return {window.height / 2, window.width / 2}; }

bool is_padded(const Layer& layer) { return layer.padding != Extent{0, 0}; }

void set_padding(Scanner& scanner, Layer& layer, Extent padding) {
  if (!scanner.is_first("padding") && padding != layer.padding)
    throw InputError{R"("z" and "pad" disagree; give only one of them)"};
  layer.padding = padding;
}

void pad_by_half(Scanner& scanner, Layer& layer) { set_padding(scanner, layer, half_of(layer.window)); }

struct ConvolutionLayer final : ProductLayer {
  ConvolutionLayer() : ProductLayer{{.word = "c", .stem = "conv", .example = "32c5"}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.window = scanner.extent("the filter's size", 1, kMaxWindow);
    if (scanner.take('z')) pad_by_half(scanner, layer);
  }

  [[nodiscard]] std::string size_text(const Layer& layer) const override {
    return extent_text(layer.window) + (is_padded(layer) && layer.padding == half_of(layer.window) ? "z" : "");
  }

  [[nodiscard]] std::vector<LayerOption> options() const override {
    const auto read_pad = [](Scanner& scanner, Layer& layer) {
      scanner.expect('=');
      set_padding(scanner, layer, scanner.extent("pad", 0, kMaxWindow));
    };
    const auto read_skip = [](Scanner& scanner, Layer& /*layer*/) {  // DeepCL takes it too, and does not use it either
      scanner.expect('=');
      scanner.whole("skip", 0, kMaxSide);
    };
    const auto stride_text = [](const Layer& layer) {
      return layer.stride != Extent{} ? "stride=" + extent_text(layer.stride) : "";
    };
    const auto pad_text = [](const Layer& layer) {
      return is_padded(layer) && layer.padding != half_of(layer.window) ? "pad=" + extent_text(layer.padding) : "";
    };
    return {{"stride", read_stride, stride_text},
            {"pad", read_pad, pad_text},
            {"padzeros", pad_by_half},
            {"z", pad_by_half},
            {"skip", read_skip},
            ProductLayer::options().front()};
  }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    return positions_of_window(layer, layer.outputs);
  }

  [[nodiscard]] bool needs_image(const Layer& layer) const override { return layer.window != Extent{}; }

  [[nodiscard]] Convolution convolution(const Layer& layer, uint columns) const override {
    return {.samples = columns,
            .channels = layer.input.channels,
            .height = layer.input.height,
            .width = layer.input.width,
            .filters = layer.outputs,
            .filter_height = layer.window.height,
            .filter_width = layer.window.width,
            .stride_y = layer.stride.height,
            .stride_x = layer.stride.width,
            .padding_y = layer.padding.height,
            .padding_x = layer.padding.width,
            .has_bias = layer.has_bias};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.Conv2d({}, {}, {}, padding=({}, {}), bias={})", layer.input.channels, layer.outputs,
                        torch_window(layer), layer.padding.height, layer.padding.width,
                        layer.has_bias ? "True" : "False")};
  }
};

}  // namespace

LayerTypes convolution_layers() {
  static const ConvolutionLayer convolution;
  return {&convolution};
}

}  // namespace burro::nn
