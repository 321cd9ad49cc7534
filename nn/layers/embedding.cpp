// `embed384`: a learned vector for each token. `pos`: one that is added at each position.
#include <algorithm>

#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

TensorSpec table_of(const Layer& layer, std::uint64_t entries) {
  return {.name = layer.name + ".weight", .shape = {entries, layer.output.channels}, .deviation = 0.02F};
}

Lookup lookup_for(const PassBuilder& pass, const Node& node, uint entries, uint run = 1) {
  const Shape& shape = node.layer.output;
  return {.offset = node.offset(0),
          .pitch = round_up(entries, kWidestVector),
          .entries = divisor(entries),
          .channels = divisor(shape.channels),
          .columns = divisor(pass.columns),
          .positions = divisor(static_cast<uint>(shape.pixels())),
          .places = divisor(pass.channel_length(shape)),
          .run = divisor(run),
          .is_tied = node.lends_tensors ? 1U : 0U};
}

struct EmbeddingLayer final : LayerType {
  EmbeddingLayer() : LayerType{{.word = "embed", .example = "embed8", .takes = DataType::kToken}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.outputs = scanner.whole("the width", 1, kMaxSampleSize);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return std::to_string(layer.outputs); }

  [[nodiscard]] std::vector<LayerOption> options() const override {
    return {count_option("tokens", &Layer::tokens, kMaxTokens)};
  }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    if (layer.input.channels == 1) return {layer.outputs, layer.input.height, layer.input.width};
    throw InputError{fmt::format("needs one token at each position, but gets {}", layer.input.text())};
  }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    return {table_of(layer, layer.tokens)};
  }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    return pass.add_map("embed", lookup_for(pass, node, node.layer.tokens), {pass.state, node.inputs[0]},
                        node.layer.output, 2);
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    constexpr uint kShortestPiece = 64;
    constexpr uint kMostPieces = 1 << 14;
    const Layer& layer = node.layer;
    const Tensor tokens = node.inputs[0];
    const Tensor sorted = add_sort(pass, node);
    const uint piece = std::max(kShortestPiece, divide_up(pass.lanes(layer.input), kMostPieces));
    const Lookup args = lookup_for(pass, node, layer.tokens, piece);
    const Tensor starts = pass.add("find_tokens", args, {tokens, sorted},
                                   {pass.array(layer.tokens + 1, ElementType::kU32)}, layer.tokens + 1, kWorkOfSearch);
    const Tensor sums = pass.add("sum_pieces", args, {tokens, sorted, starts, from.gradient},
                                 {pass.array(pass.lanes(layer.output))}, pass.lanes(layer.output), 4);
    pass.add("token_gradients", args, {starts, sums}, {pass.gradients}, layer.tokens * layer.outputs, 4);
    return {};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.Embedding({}, {})", layer.tokens, layer.outputs),
            "self." + layer.name + "({0}[:, 0].long()).movedim(-1, 1).contiguous()"};
  }

 private:
  static constexpr uint kWorkOfSearch = 32;

  // Gives the places of the batch, sorted by token.
  static Tensor add_sort(PassBuilder& pass, const Node& node) {
    constexpr uint kFirstRun = 64;
    const Tensor tokens = node.inputs[0];
    const uint places = pass.lanes(node.layer.input);
    const auto args = [&](uint run) { return lookup_for(pass, node, node.layer.tokens, run); };
    const auto order = [&] { return pass.array(places, ElementType::kU32); };
    Tensor sorted = pass.add("sort_runs", args(kFirstRun), {tokens}, {order()}, places, kFirstRun);
    for (uint run = kFirstRun; run < places; run *= 2)
      sorted = pass.add("merge_runs", args(run), {tokens, sorted}, {order()}, places, kWorkOfSearch);
    return sorted;
  }
};

struct PositionLayer final : LayerType {
  PositionLayer() : LayerType{{.word = "pos", .fixes_size = true}} {}

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    return {table_of(layer, layer.input.pixels())};
  }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    if (pass.cache != nullptr) {
      // In floats, since a whole pass rounds only the sum.
      const ElementType stored = std::exchange(pass.type, ElementType::kF32);
      const Tensor learned = pass.add_map("embed", lookup_for(pass, node, pass.cache->context),
                                          {pass.state, pass.cache->positions}, node.layer.input, 2);
      const Tensor sum = add_sum(pass, in_layout_and_type(pass, node.inputs[0]), learned);
      pass.type = stored;
      return in_layout_and_type(pass, sum);
    }
    return pass.add_map("add_positions", lookup(pass, node), {pass.state, node.inputs[0]}, node.layer.input);
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    const auto rows = static_cast<uint>(node.layer.input.size());
    if (node.is_trained)
      pass.add("position_gradients", lookup(pass, node), {from.gradient}, {pass.gradients}, rows, pass.columns);
    return {from.gradient};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {
        fmt::format("nn.Embedding({}, {})", layer.input.pixels(), layer.input.channels),
        "{0} + self." + layer.name +
            (layer.input.height == 1 ? ".weight[: {0}.shape[3]].t()[:, None]" : ".weight.t().reshape({0}.shape[1:])")};
  }

 private:
  static Lookup lookup(const PassBuilder& pass, const Node& node) {
    return lookup_for(pass, node, static_cast<uint>(node.layer.input.pixels()));
  }
};

}  // namespace

LayerTypes embedding_layers() { return one_of_each<EmbeddingLayer, PositionLayer>(); }

}  // namespace burro::nn
