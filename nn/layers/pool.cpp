// `mp2` and `ap2`: the maximum or the average of each window. `gmp` and `gap`: that of each whole channel.
#include "nn/layers/list.h"
#include "nn/layers/window.h"

namespace burro::nn {
namespace {

class PoolLayer : public LayerType {
 public:
  PoolLayer(LayerTraits own_traits, bool takes_largest) : LayerType{own_traits}, takes_largest_{takes_largest} {}

  // Saves the winners and the output of each max-pool.
  Tensor forward(PassBuilder& pass, Node& node) const final {
    Tensor values = node.inputs[0];
    for (const Layer& pool : pools_of(node.layer)) {
      const Tensor winners = takes_largest_ ? pass.array(pass.lanes(pool.output)) : kNoTensor;
      values = pass.add("pool", arguments(pass, pool), {values}, {winners, pass.batch_of(pool.output)},
                        pass.lanes(pool.output), pool.window.height * pool.window.width);
      node.saved.insert(node.saved.end(), {winners, takes_largest_ ? values : kNoTensor});
    }
    return values;
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const final {
    const std::vector<Layer> pools = pools_of(node.layer);
    Tensor gradient = from.gradient;
    for (std::size_t i = pools.size(); i-- > 0;) {
      const Layer& pool = pools[i];
      gradient = pass.add_map(
          "pool_backward", arguments(pass, pool), {node.saved[2 * i], node.saved[2 * i + 1], gradient}, pool.input,
          divide_up(pool.window.height * pool.window.width, pool.stride.height * pool.stride.width));
    }
    return {gradient};
  }

 protected:
  [[nodiscard]] const char* torch_name() const { return takes_largest_ ? "MaxPool2d" : "AvgPool2d"; }

 private:
  // The windowed pools that compute the layer, in order.
  [[nodiscard]] virtual std::vector<Layer> pools_of(const Layer& layer) const = 0;

  [[nodiscard]] Pool arguments(const PassBuilder& pass, const Layer& layer) const {
    return {.in = pass.grid(layer.input),
            .out = pass.grid(layer.output),
            .window_height = layer.window.height,
            .window_width = layer.window.width,
            .stride_y = divisor(layer.stride.height),
            .stride_x = divisor(layer.stride.width),
            .reduction = takes_largest_ ? kLargestOfWindow : kMeanOfWindow,
            .slope = 1,
            .padding_y = layer.padding.height,
            .padding_x = layer.padding.width};
  }

  bool takes_largest_;
};

struct WindowPool final : PoolLayer {
  using PoolLayer::PoolLayer;

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.stride = layer.window = scanner.extent("the pool's size", 1, kMaxWindow);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return extent_text(layer.window); }

  [[nodiscard]] std::vector<LayerOption> options() const override {
    return {tiling_stride_option(), half_pad_option()};
  }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    return positions_of_window(layer, layer.input.channels);
  }

  [[nodiscard]] std::vector<Layer> pools_of(const Layer& layer) const override { return {layer}; }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    const std::string padding = fmt::format(", padding=({}, {})", layer.padding.height, layer.padding.width);
    return {fmt::format("nn.{}({}{})", torch_name(), torch_window(layer), is_padded(layer) ? padding : "")};
  }
};

struct GlobalPool final : PoolLayer {
  using PoolLayer::PoolLayer;

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    return {layer.input.channels, 1, 1};
  }

  // Across, and then down.
  [[nodiscard]] std::vector<Layer> pools_of(const Layer& layer) const override {
    const Extent row{1, layer.input.width};
    const Extent column{layer.input.height, 1};
    const Shape between{layer.input.channels, layer.input.height, 1};
    return {{.window = row, .stride = row, .input = layer.input, .output = between},
            {.window = column, .stride = column, .input = between, .output = layer.output}};
  }

  [[nodiscard]] TorchText torch_text(const Layer& /*layer*/) const override {
    return {fmt::format("nn.Adaptive{}(1)", torch_name())};
  }
};

}  // namespace

LayerTypes pool_layers() {
  static const WindowPool largest{{.word = "mp", .stem = "maxpool", .example = "mp2"}, true};
  static const WindowPool average{{.word = "ap", .stem = "avgpool", .example = "ap2"}, false};
  static const GlobalPool global_largest{{.word = "gmp", .gives_one_position = true}, true};
  static const GlobalPool global_average{{.word = "gap", .gives_one_position = true}, false};
  return {&largest, &average, &global_largest, &global_average};
}

}  // namespace burro::nn
