// `10n`: a convolution of one pixel, whose channels are all the values of its input.
#include "nn/layers/list.h"
#include "nn/layers/product.h"

namespace burro::nn {
namespace {

struct DenseLayer final : ProductLayer {
  DenseLayer()
      : ProductLayer{{.word = "n",
                      .stem = "dense",
                      .example = "10n",
                      .has_outputs = true,
                      .fixes_size = true,
                      .gives_one_position = true}} {}

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    return {layer.outputs, 1, 1};
  }

  [[nodiscard]] Convolution convolution(const Layer& layer, uint columns) const override {
    return {.samples = columns,
            .channels = static_cast<uint>(layer.input.size()),
            .filters = layer.outputs,
            .has_bias = layer.has_bias};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.Linear({}, {}, {})", layer.input.size(), layer.outputs, torch_bias(layer)),
            "self." + layer.name + "({0}.flatten(1))[:, :, None, None]"};
  }
};

}  // namespace

LayerTypes dense_layers() { return one_of_each<DenseLayer>(); }

}  // namespace burro::nn
