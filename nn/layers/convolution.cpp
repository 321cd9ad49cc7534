// `32c5z`: a convolution of 32 filters of 5x5. With "z" its input is padded by half the window. With
// `groups`, the channels and the filters are cut into so many groups, and a filter sees only its own. A `causal` one is
// padded only before the width, so that it sees no later position.
#include "nn/layers/grouped.h"
#include "nn/layers/list.h"
#include "nn/layers/window.h"

namespace burro::nn {
namespace {

constexpr std::string_view kPaddedByHalf = "half a window";

Extent half_of(const Layer& layer) {
  return {layer.window.height / 2 * layer.dilation.height, layer.window.width / 2 * layer.dilation.width};
}

// Each of "z", "pad" and "dilation" calls this, since they may come in any order.
void settle_padding(const Scanner& scanner, Layer& layer) {
  if (!scanner.was_given(kPaddedByHalf)) return;
  if (scanner.was_given("pad") && layer.padding != half_of(layer))
    throw InputError{R"("z" and "pad" disagree; give only one of them)"};
  layer.padding = half_of(layer);
}

void pad_by_half(Scanner& scanner, Layer& layer) {
  scanner.is_first(kPaddedByHalf);
  settle_padding(scanner, layer);
}

LayerOption dilation_option() {
  return {
      "dilation",
      [](Scanner& scanner, Layer& layer) {
        scanner.expect('=');
        layer.dilation = scanner.extent("dilation", 1, kMaxSide);
        settle_padding(scanner, layer);
      },
      [](const Layer& layer) { return layer.dilation != Extent{} ? "dilation=" + extent_text(layer.dilation) : ""; }};
}

LayerOption tied_option() {
  return {"tied",
          [](Scanner& /*scanner*/, Layer& layer) {
            layer.is_tied = true;
            layer.has_bias = false;
          },
          [](const Layer& layer) -> std::string { return layer.is_tied ? "tied" : ""; }};
}

void check_groups(const Layer& layer) {
  if (layer.input.channels % layer.groups != 0 || layer.outputs % layer.groups != 0) {
    throw InputError{fmt::format("needs groups that divide both its {} filters and the {} channels of its input",
                                 layer.outputs, layer.input.channels)};
  }
  const std::uint64_t widest = std::max(layer.input.channels, layer.outputs) / layer.groups;
  if (const std::uint64_t taps = widest * layer.window.height * layer.window.width; taps > kMaxGroupTaps) {
    throw InputError{fmt::format("has sums of {} terms in a group, and the limit is {}", taps, kMaxGroupTaps)};
  }
}

struct ConvolutionLayer final : ProductLayer {
  ConvolutionLayer() : ProductLayer{{.word = "c", .stem = "conv", .example = "32c5", .has_outputs = true}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.window = scanner.extent("the filter's size", 1, kMaxWindow);
    if (scanner.take('z')) pad_by_half(scanner, layer);
  }

  [[nodiscard]] std::string size_text(const Layer& layer) const override {
    return extent_text(layer.window) + (is_padded(layer) && layer.padding == half_of(layer) ? "z" : "");
  }

  [[nodiscard]] std::vector<LayerOption> options() const override {
    const auto read_pad = [](Scanner& scanner, Layer& layer) {
      scanner.expect('=');
      layer.padding = scanner.extent("pad", 0, kMaxWindow);
      settle_padding(scanner, layer);
    };
    const auto read_skip = [](Scanner& scanner, Layer& /*layer*/) {  // DeepCL takes it too, and does not use it either
      scanner.expect('=');
      scanner.whole("skip", 0, kMaxSide);
    };
    const auto stride_text = [](const Layer& layer) {
      return layer.stride != Extent{} ? "stride=" + extent_text(layer.stride) : "";
    };
    const auto pad_text = [](const Layer& layer) {
      return is_padded(layer) && layer.padding != half_of(layer) ? "pad=" + extent_text(layer.padding) : "";
    };
    return {{"stride", read_stride, stride_text},
            {"pad", read_pad, pad_text},
            {"padzeros", pad_by_half},
            {"z", pad_by_half},
            {"skip", read_skip},
            count_option("groups", &Layer::groups, kMaxSampleSize),
            dilation_option(),
            flag_option("causal", &Layer::is_causal),
            tied_option(),
            no_bias_option()};
  }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    if (layer.groups != 1) check_groups(layer);
    if (layer.is_causal && layer.padding.width != 0)
      throw InputError{
          R"(is causal, and so pads its width by itself; leave out "z", or pad only the height, as in pad=1x0)"};
    if (layer.is_tied &&
        (layer.window != Extent{} || layer.stride != Extent{} || is_padded(layer) || layer.groups != 1))
      throw InputError{"is tied, so its filters must be 1x1, with no stride, padding or groups"};
    return positions_of_window(layer, layer.outputs);
  }

  [[nodiscard]] bool needs_image(const Layer& layer) const override { return layer.window != Extent{}; }
  [[nodiscard]] bool looks_ahead(const Layer& layer) const override {
    return layer.window.width > 1 && !layer.is_causal;
  }

  [[nodiscard]] Convolution convolution(const Layer& layer, uint columns) const override {
    Convolution sizes = convolution_of(layer, columns, layer.input, layer.outputs);
    sizes.channels /= layer.groups;
    sizes.padding_x += layer.causal_padding();
    sizes.is_causal = layer.is_causal;
    return sizes;
  }

  // A sum of floats over the places must take them in their order, but one of bytes is exact.
  [[nodiscard]] Layout layout(const Node& node) const override {
    const bool takes_any = node.operands == ElementType::kI8x4 && convolution(node.layer, 0).is_pointwise();
    return takes_any ? node.given_layout() : Layout::kSamplesLast;
  }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    if (node.layer.groups == 1) return ProductLayer::forward(pass, node);
    return GroupedConvolution{pass, node, convolution(node.layer, pass.columns)}.add_forward();
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    if (node.layer.groups == 1) return ProductLayer::backward(pass, node, from);
    return GroupedConvolution{pass, node, convolution(node.layer, pass.columns)}.add_backward(from);
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    if (layer.is_tied) return {.expression = "nn.functional.conv2d({0}, self.embed1.weight[:, :, None, None])"};
    std::string options = fmt::format("padding=({}, {}), ", layer.padding.height, layer.padding.width);
    if (layer.dilation != Extent{})
      options += fmt::format("dilation=({}, {}), ", layer.dilation.height, layer.dilation.width);
    if (layer.groups != 1) options += fmt::format("groups={}, ", layer.groups);
    return {fmt::format("nn.Conv2d({}, {}, {}, {}{})", layer.input.channels, layer.outputs, torch_window(layer),
                        options, torch_bias(layer)),
            layer.is_causal
                ? fmt::format("self.{}(nn.functional.pad({{0}}, ({}, 0)))", layer.name, layer.causal_padding())
                : ""};
  }
};

}  // namespace

LayerTypes convolution_layers() { return one_of_each<ConvolutionLayer>(); }

}  // namespace burro::nn
