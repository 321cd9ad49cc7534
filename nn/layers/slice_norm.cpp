// `ln` and `rms`: layer norm and RMS norm over the channels at each position. `gn8`: group norm over all positions of
// each of 8 groups of channels. Each normalises slices of one sample, and so does the same in training and in testing.
#include <algorithm>

#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

class SliceNormLayer : public LayerType {
 public:
  // One that is not centred subtracts no mean, and adds no bias.
  SliceNormLayer(std::string_view word, std::string_view example, bool is_centred = true)
      : LayerType{{.word = word, .example = example, .epsilon = is_centred ? 1e-5F : 1e-6F}}, is_centred_{is_centred} {}

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const final {
    std::vector<TensorSpec> tensors{{layer.name + ".weight", {layer.input.channels}, 1}};
    if (is_centred_ && layer.has_bias) tensors.push_back({layer.name + ".bias", {layer.input.channels}, 0});
    return tensors;
  }

  // Saves the slices' stats and the normalised values.
  Tensor forward(PassBuilder& pass, Node& node) const final {
    const Shape& shape = node.layer.input;
    const SliceNorm args = arguments(pass, node, /*is_backward=*/false);
    const Tensor stats = add_stats(pass, args, node.inputs[0], kNoTensor);
    node.saved = {stats, pass.batch_of(shape)};
    return pass.add("normalize_slices", args, {pass.state, stats, node.inputs[0]},
                    {node.saved[1], pass.batch_of(shape)}, pass.lanes(shape), 2);
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const final {
    const Shape& shape = node.layer.input;
    const SliceNorm args = arguments(pass, node, /*is_backward=*/true);
    const Tensor normalized = node.saved[1];
    if (node.is_trained) {
      const Tensor sums = add_channel_sums(pass, kPlainSums, normalized, from.gradient);
      pass.add("slice_norm_gradients", args, {sums}, {pass.gradients}, shape.channels, kChannelLanes);
    }
    if (!from.needs_input_gradient) return {};
    const Tensor stats = add_stats(pass, args, normalized, from.gradient);
    return {pass.add_map("normalize_slices_backward", args,
                         {pass.state, node.saved[0], stats, normalized, from.gradient, kNoTensor}, shape, 2)};
  }

 private:
  // The slices that lie side by side in one sample.
  [[nodiscard]] virtual uint slices_across(const Layer& layer) const = 0;

  [[nodiscard]] SliceNorm arguments(const PassBuilder& pass, const Node& node, bool is_backward) const {
    constexpr uint kRowsInPart = 16;
    constexpr uint kMostParts = 1024;
    const Layer& layer = node.layer;
    const uint columns = slices_across(layer) * pass.columns;
    const auto rows = static_cast<uint>(layer.input.size() / layer.groups / slices_across(layer));
    // One lane joins a slice's parts, and a GPU would wait for it.
    const uint most_parts =
        pass.type == ElementType::kBF16 ? std::clamp(divide_up(rows, kMostParts), 128U, kMostParts) : kMostParts;
    return {.weight = node.offset(0),
            .bias = node.offset(node.parameters.size() - 1),
            .has_bias = node.parameters.size() > 1 ? 1U : 0U,
            .channel_length = divisor(pass.channel_length(layer.input)),
            .columns = divisor(columns),
            .rows = divisor(rows),
            .slices = divisor(layer.groups * columns),
            .parts = divisor(std::min(divide_up(rows, kRowsInPart), most_parts)),
            .is_backward = is_backward ? 1U : 0U,
            .is_centred = is_centred_ ? 1U : 0U,
            .epsilon = epsilon_of(layer)};
  }

  static Tensor add_stats(PassBuilder& pass, const SliceNorm& args, const Tensor& values, const Tensor& gradient) {
    const std::uint64_t size = std::uint64_t{2} * args.slices.value;
    const Tensor sums =
        pass.add("slice_sums", args, {pass.state, values, gradient}, {pass.array(args.parts.value * size)},
                 args.parts.value * args.slices.value, divide_up(args.rows.value, args.parts.value));
    return pass.add("slice_stats", args, {sums}, {pass.array(size)}, args.slices.value, 2 * args.parts.value);
  }

  bool is_centred_;
};

struct PositionNormLayer : SliceNormLayer {
  using SliceNormLayer::SliceNormLayer;

  [[nodiscard]] Layout layout(const Node& node) const override { return node.given_layout(); }
  [[nodiscard]] uint slices_across(const Layer& layer) const override {
    return static_cast<uint>(layer.input.pixels());
  }

  static std::string by_position(const Layer& layer) {
    return "self." + layer.name + "({0}.movedim(1, -1)).movedim(-1, 1).contiguous()";
  }
};

struct LayerNormLayer final : PositionNormLayer {
  LayerNormLayer() : PositionNormLayer{"ln", "ln"} {}

  [[nodiscard]] std::vector<LayerOption> options() const override { return {no_bias_option(), epsilon_option()}; }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    const std::string epsilon = layer.epsilon != 0 ? fmt::format("eps={}, ", layer.epsilon) : "";
    return {fmt::format("nn.LayerNorm({}, {}{})", layer.input.channels, epsilon, torch_bias(layer)),
            by_position(layer)};
  }
};

struct RmsNormLayer final : PositionNormLayer {
  RmsNormLayer() : PositionNormLayer{"rms", "rms", /*is_centred=*/false} {}

  [[nodiscard]] std::vector<LayerOption> options() const override { return {epsilon_option()}; }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.RMSNorm({}, eps={})", layer.input.channels, epsilon_of(layer)), by_position(layer)};
  }
};

struct GroupNormLayer final : SliceNormLayer {
  GroupNormLayer() : SliceNormLayer{"gn", "gn2"} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.groups = scanner.whole("the count of groups", 1, kMaxSampleSize);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return std::to_string(layer.groups); }
  [[nodiscard]] uint slices_across(const Layer& /*layer*/) const override { return 1; }
  [[nodiscard]] bool looks_ahead(const Layer& /*layer*/) const override { return true; }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    if (layer.input.channels % layer.groups == 0) return layer.input;
    throw InputError{fmt::format("needs groups that divide the {} channels of its input", layer.input.channels)};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.GroupNorm({}, {})", layer.groups, layer.input.channels)};
  }
};

}  // namespace

LayerTypes slice_norm_layers() { return one_of_each<LayerNormLayer, RmsNormLayer, GroupNormLayer>(); }

}  // namespace burro::nn
