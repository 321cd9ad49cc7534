// `rt2`, `rp24` and `flip`: in training, they shift, crop or mirror each sample by its own random choice.
#include "nn/layers/list.h"

namespace burro::nn {
namespace {

class MoveLayer : public LayerType {
 public:
  MoveLayer(std::string_view word, std::string_view stem, std::string_view example, bool flips = false)
      : LayerType{{.word = word, .stem = stem, .example = example, .augments = true, .moves_pixels = true}},
        flips_{flips} {}

  [[nodiscard]] bool needs_image(const Layer& layer) const override { return flips_ || layer.padding != Extent{0, 0}; }

  [[nodiscard]] bool takes_halves(const Layer& /*layer*/) const override { return false; }

  Tensor forward(PassBuilder& pass, Node& node) const final {
    const bool moves = pass.is_training || node.layer.output != node.layer.input;
    return moves ? add_move(pass, node, /*is_backward=*/false, node.inputs[0]) : node.inputs[0];
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const final {
    return {add_move(pass, node, /*is_backward=*/true, from.gradient)};
  }

 private:
  Tensor add_move(PassBuilder& pass, const Node& node, bool is_backward, const Tensor& in) const {
    const Layer& layer = node.layer;
    const Shape& from = is_backward ? layer.output : layer.input;
    const Shape& to = is_backward ? layer.input : layer.output;
    // A crop chooses among the places that it fits; a test takes the middle one.
    const auto choices = [&](uint spare, uint shift) { return pass.is_training ? spare + 2 * shift + 1 : 1; };
    const auto least = [&](uint spare, uint shift) { return static_cast<int>(pass.is_training ? -shift : spare / 2); };
    const Extent spare{layer.input.height - layer.output.height, layer.input.width - layer.output.width};
    const Move move{.to = pass.grid(to),
                    .from_height = from.height,
                    .from_width = from.width,
                    .least_y = least(spare.height, layer.padding.height),
                    .least_x = least(spare.width, layer.padding.width),
                    .choices_y = choices(spare.height, layer.padding.height),
                    .choices_x = choices(spare.width, layer.padding.width),
                    .flips = flips_ ? 1U : 0U,
                    .is_backward = is_backward ? 1U : 0U,
                    .fill = node.fill,
                    .stream = node.stream};
    return pass.add("move", move, {in}, {pass.batch_of(to)}, pass.lanes(to) / to.width, to.width);
  }

  bool flips_;
};

struct ShiftLayer final : MoveLayer {
  ShiftLayer() : MoveLayer{"rt", "shift", "rt2"} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.padding = scanner.extent("the shift", 0, kMaxSide);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return extent_text(layer.padding); }
};

struct CropLayer final : MoveLayer {
  CropLayer() : MoveLayer{"rp", "crop", "rp24"} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.window = scanner.extent("the crop's size", 1, kMaxSide);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return extent_text(layer.window); }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    return {layer.input.channels, layer.window.height, layer.window.width};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    const auto [height, width] = layer.window;
    return {.expression = fmt::format("{{0}}.narrow(2, {}, {}).narrow(3, {}, {})", (layer.input.height - height) / 2,
                                      height, (layer.input.width - width) / 2, width)};
  }
};

}  // namespace

LayerTypes move_layers() {
  static const ShiftLayer shift;
  static const CropLayer crop;
  static const MoveLayer flip{"flip", "flip", "flip", /*flips=*/true};
  return {&shift, &crop, &flip};
}

}  // namespace burro::nn
