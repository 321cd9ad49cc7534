// `attn6`: PyTorch's MultiheadAttention with 6 heads, over all positions in row order. Its two projections are
// convolutions of one pixel. Between them the positions must lie last, so a batch whose samples do is transposed.
#include "kernels/nn/byte_attention.h"
#include "nn/arithmetic/lowering.h"
#include "nn/layers/attention_operands.h"
#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"
#include "nn/layers/window.h"

namespace burro::nn {
namespace {

// Of the first projection: the queries, the keys and the values.
uint projected_channels(const Layer& layer) { return (layer.groups + 2 * key_heads_of(layer)) * head_size_of(layer); }

Convolution projection(const Layer& layer, uint columns, uint filters) {
  return convolution_of(layer, columns, layer.input, filters);
}

LayerOption key_heads_option() {
  return {"kv",
          [](Scanner& scanner, Layer& layer) {
            scanner.expect('=');
            const uint heads = scanner.whole("kv", 1, layer.groups);
            if (layer.groups % heads != 0) throw InputError{fmt::format("kv must divide the {} heads", layer.groups)};
            layer.key_heads = heads != layer.groups ? heads : 0;
          },
          [](const Layer& layer) { return layer.key_heads != 0 ? fmt::format("kv={}", layer.key_heads) : ""; }};
}

LayerOption rope_option() {
  static constexpr float kUsualBase = 10'000;
  return {"rope",
          [](Scanner& scanner, Layer& layer) {
            layer.rope_base = scanner.take('=') ? scanner.fraction("rope", 2, 1e12F) : kUsualBase;
          },
          [](const Layer& layer) -> std::string {
            if (layer.rope_base == 0) return "";
            return layer.rope_base == kUsualBase ? "rope" : "rope=" + amount_text(layer.rope_base);
          }};
}

void check_operand_options(const Layer& layer) {
  if (layer.epsilon != 0 && !layer.norms_heads) throw InputError{"has an eps, which only qknorm uses"};
  if (layer.rope_base != 0 && head_size_of(layer) % 2 != 0)
    throw InputError{fmt::format("has heads of {} channels, but rope needs an even number", head_size_of(layer))};
  if (changes_operands(layer) && layer.groups > kMaxHeadsWithOptions)
    throw InputError{
        fmt::format("has {} heads, and with kv, qknorm or rope the limit is {}", layer.groups, kMaxHeadsWithOptions)};
}

// The parts of one attention layer in one pass.
class AttentionOps {
 public:
  AttentionOps(PassBuilder& pass, const Node& node)
      : pass_{pass},
        node_{node},
        shape_{node.layer.input},
        heads_{pass.columns,
               node.layer.groups,
               shape_.channels / node.layer.groups,
               static_cast<uint>(shape_.pixels()),
               node.layer.is_causal,
               pass.layout == Layout::kPositionsLast} {
    if (pass.cache == nullptr) return;
    heads_.samples = 1;
    heads_.positions = pass.cache->context;
    heads_.window = pass.columns;
  }

  // Saves the operands, each query's L, the second projection's input, the first projection, and the heads' outputs.
  Tensor forward(std::vector<Tensor>& saved) {
    const Layer& layer = node_.layer;
    const Tensor projected = node_.lowering.add_forward(
        node_, projection(layer, pass_.columns, projected_channels(layer)), 0, node_.inputs[0]);
    Tensor operands = moved(changes_operands(layer) ? add_operands(pass_, node_, projected) : projected,
                            is_in_bytes() ? 1 : times(scale(), kLog2OfE));
    if (pass_.cache != nullptr) operands = into_cache(operands);
    const Tensor outputs = for_heads(shape_.channels);
    const Tensor log_totals = is_in_bytes() ? pass_.array(in_bytes().log_totals()) : for_heads(heads_.heads);
    if (is_in_bytes()) {
      operands = pass_.add(in_bytes().round_operands(operands, pass_.array(in_bytes().records(3))));
      add_all(in_bytes().forward({operands}, {carried(/*is_backward=*/false), log_totals, outputs}));
    } else {
      add_all(heads_.forward_ops({operands}, {log_totals, for_heads(heads_.heads), outputs}));
    }
    const Tensor attended = pass_.cache != nullptr ? window_of(outputs) : moved(outputs);
    saved = {operands, log_totals, attended, projected, is_in_bytes() ? outputs : kNoTensor};
    return node_.lowering.add_forward(node_, projection(layer, pass_.columns, shape_.channels), layer.has_bias ? 2 : 1,
                                      attended);
  }

  std::vector<Tensor> backward(const Backward& from) {
    const std::string& name = node_.layer.name;
    const Tensor of_attended = node_.lowering.add_backward(node_, 1, {from.gradient}, name + " out").front();
    pass_.label = name + " backward";
    Tensor of_projected = is_in_bytes() ? through_bytes(of_attended) : through_floats(of_attended);
    if (changes_operands(node_.layer)) of_projected = add_operands_backward(pass_, node_, node_.saved[3], of_projected);
    return node_.lowering.add_backward(node_, 0, {of_projected, from.needs_input_gradient}, name + " in");
  }

 private:
  static constexpr float kLog2OfE = 1.44269504F;

  [[nodiscard]] float scale() const { return inverse_root(to_real(heads_.head_size)); }

  [[nodiscard]] bool is_in_bytes() const { return pass_.type == ElementType::kBF16; }
  [[nodiscard]] ByteAttentionOps in_bytes() const {
    return {heads_, pass_.choices.has_short_loops, philox(node_.stream, /*draw=*/2, /*row=*/1, 0).a};
  }
  [[nodiscard]] Tensor carried(bool is_backward) const {
    const std::uint64_t count = in_bytes().carried(is_backward);
    return count != 0 ? pass_.array(count) : kNoTensor;
  }

  void add_all(std::vector<Op> ops) {
    for (Op& op : ops) pass_.add(std::move(op));
  }

  // These two take the gradient of the heads' outputs back to their operands.
  Tensor through_floats(const Tensor& gradient) {
    const Tensor products =
        pass_.add_map("head_products", HeadProducts{heads_.head_size, divisor(pass_.channel_length(shape_))},
                      {node_.saved[2], gradient}, {heads_.heads, shape_.height, shape_.width}, 2 * heads_.head_size);
    const std::vector inputs{node_.saved[0], node_.saved[1], moved(products), moved(gradient)};
    const Tensor of_operands = for_heads(3 * shape_.channels);
    add_all(heads_.backward_ops(inputs, {of_operands}));
    // The keys' gradients are sums of queries, which have been scaled already.
    return moved(of_operands, scale(), 0.693147181F);
  }

  Tensor through_bytes(const Tensor& gradient) {
    const Tensor rounded =
        pass_.add(in_bytes().round_gradient(node_.saved[4], moved(gradient), pass_.array(in_bytes().records(1))));
    const Tensor of_operands = for_heads(3 * shape_.channels);
    add_all(
        in_bytes().backward({node_.saved[0], node_.saved[1], rounded}, {carried(/*is_backward=*/true), of_operands}));
    return moved(of_operands);
  }

  // A new batch as the kernels of attention take it.
  [[nodiscard]] Tensor for_heads(uint channels) const {
    const uint of_a_head = channels / heads_.heads;
    return {.buffer = pass_.array(heads_.floats(of_a_head), pass_.type).buffer,
            .type = pass_.type,
            .extents = {channels, shape_.height, shape_.width, pass_.columns},
            .strides = {heads_.pitch(), shape_.width, 1, heads_.sample_stride(of_a_head)}};
  }

  // Takes a batch from the projections to those kernels, or back, and scales the first two thirds of its channels.
  Tensor moved(const Tensor& from, float of_queries = 1, float of_keys = 1) {
    const uint channels = from.extents[kChannel];
    if (!heads_.is_dense && pass_.cache == nullptr) {
      const Tensor to = from.layout() == pass_.layout ? for_heads(channels) : pass_.batch_of(shape_of(from));
      return add_transpose(pass_, from, to, {channels / 3, of_queries, of_keys});
    }
    if (of_queries == 1 && of_keys == 1) return from;
    const QueryKeyFactors factors{from.size() / 3, of_queries, of_keys};
    return pass_.add("scale_queries_and_keys", factors, {}, {from}, (of_keys == 1 ? 1 : 2) * factors.count);
  }

  // Copies the pass's columns to their positions among those of earlier passes, and gives them all.
  Tensor into_cache(const Tensor& operands) {
    const std::string& name = node_.layer.name;
    const std::uint64_t size = std::uint64_t{operands.extents[kChannel]} * heads_.pitch();
    const auto [kept, is_new] = pass_.cache->of_layer.try_emplace(name);
    if (is_new) kept->second = pass_.buffers.add_floats("the keys and values of " + name, size);
    const Copy copy{.row_length = divisor(pass_.columns), .to_gap = heads_.pitch() - pass_.columns};
    return pass_.add("copy_values", copy, {operands}, {array_in(kept->second, size, pass_.type)}, operands.size());
  }

  Tensor window_of(const Tensor& outputs) {
    const Copy copy{.row_length = divisor(pass_.columns), .from_gap = heads_.pitch() - pass_.columns};
    return pass_.add_map("copy_values", copy, {outputs}, shape_of(outputs));
  }

  PassBuilder& pass_;
  const Node& node_;
  Shape shape_;
  AttentionHeads heads_;
};

struct AttentionLayer final : LayerType {
  AttentionLayer() : LayerType{{.word = "attn", .example = "attn2", .epsilon = 1e-6F}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.groups = scanner.whole("the count of heads", 1, kMaxSampleSize);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return std::to_string(layer.groups); }

  [[nodiscard]] std::vector<LayerOption> options() const override {
    return {flag_option("causal", &Layer::is_causal),   no_bias_option(), rope_option(), key_heads_option(),
            flag_option("qknorm", &Layer::norms_heads), epsilon_option()};
  }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    const Shape& input = layer.input;
    if (input.channels % layer.groups != 0)
      throw InputError{fmt::format("has {} heads, which do not divide its width of {}", layer.groups, input.channels)};
    if (input.channels / layer.groups > kMaxHeadSize) {
      throw InputError{fmt::format("has heads of {} channels, and the limit is {}; give it more heads",
                                   input.channels / layer.groups, kMaxHeadSize)};
    }
    if (input.pixels() > kMaxAttendedPositions)
      throw InputError{fmt::format("gets {} positions, and the limit is {}", input.pixels(), kMaxAttendedPositions)};
    check_operand_options(layer);
    return input;
  }

  [[nodiscard]] bool needs_image(const Layer& /*layer*/) const override { return true; }
  [[nodiscard]] bool looks_ahead(const Layer& layer) const override { return !layer.is_causal; }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    const uint width = layer.input.channels;
    const uint rows = projected_channels(layer);
    std::vector<TensorSpec> tensors{{.name = layer.name + ".in_proj_weight",
                                     .shape = {rows, width},
                                     .fan_in = width,
                                     .fan_out = rows,
                                     .prefers_xavier = true},
                                    {layer.name + ".in_proj_bias", {rows}},
                                    {layer.name + ".out_proj.weight", {width, width}, 0, width, width},
                                    {layer.name + ".out_proj.bias", {width}}};
    std::erase_if(tensors, [&](const TensorSpec& tensor) { return !layer.has_bias && tensor.shape.size() == 1; });
    for (const char* norm : {".q_norm.weight", ".k_norm.weight"}) {
      if (layer.norms_heads) tensors.push_back({layer.name + norm, {head_size_of(layer)}, 1});
    }
    return tensors;
  }

  [[nodiscard]] std::uint64_t multiply_adds(const Layer& layer) const override {
    const std::uint64_t positions = layer.input.pixels();
    return layer.input.size() *
           (projected_channels(layer) + layer.input.channels + (layer.is_causal ? positions + 1 : 2 * positions));
  }

  [[nodiscard]] std::vector<Convolution> products(const Layer& layer, uint columns) const override {
    return {projection(layer, columns, projected_channels(layer)), projection(layer, columns, layer.input.channels)};
  }

  // As for any convolution, only projections of bytes can take the places in another order.
  [[nodiscard]] Layout layout(const Node& node) const override {
    const bool needs_no_copy = node.operands == ElementType::kI8x4 && node.layer.input.pixels() % kWidestVector == 0;
    return needs_no_copy ? Layout::kPositionsLast : Layout::kSamplesLast;
  }

  Tensor forward(PassBuilder& pass, Node& node) const override { return AttentionOps{pass, node}.forward(node.saved); }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    return AttentionOps{pass, node}.backward(from);
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    if (changes_operands(layer)) return torch_text_with_operands(layer);
    const char* mask =
        layer.is_causal ? ", attn_mask={0}.new_ones(2 * [{0}.shape[2] * {0}.shape[3]]).triu(1).bool()" : "";
    return {fmt::format("nn.MultiheadAttention({}, {}, {}, batch_first=True)", layer.input.channels, layer.groups,
                        torch_bias(layer)),
            "self." + layer.name + "(*3 * [{0}.flatten(2).transpose(1, 2)]" + mask +
                ")[0].transpose(1, 2).contiguous().view_as({0})"};
  }
};

}  // namespace

LayerTypes attention_layers() { return one_of_each<AttentionLayer>(); }

}  // namespace burro::nn
