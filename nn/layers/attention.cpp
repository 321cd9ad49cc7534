// `attn6`: PyTorch's MultiheadAttention with 6 heads, over all positions in row order. Its two projections are
// convolutions of one pixel. Between them the values are transposed, so that each sample's positions lie together.
#include "kernels/nn/attention.h"

#include "kernels/nn/exact_math.h"
#include "nn/layers/list.h"
#include "nn/layers/product.h"

namespace burro::nn {
namespace {

// It makes so many values for each of its input's.
Convolution projection(const Layer& layer, uint columns, uint values) {
  const auto [channels, height, width] = layer.input;
  return {.samples = columns,
          .channels = channels,
          .height = height,
          .width = width,
          .filters = values * channels,
          .has_bias = layer.has_bias};
}

// The parts of one attention layer in one pass.
class AttentionOps {
 public:
  using Factors = std::array<float, 3>;  // for each third of the channels

  AttentionOps(PassBuilder& pass, const Node& node)
      : pass_{pass},
        node_{node},
        shape_{node.layer.input},
        heads_{pass.columns, node.layer.groups, shape_.channels / node.layer.groups, static_cast<uint>(shape_.pixels()),
               node.layer.is_causal} {}

  // Gives the output, and then what backward() needs: the operands, each query's L, and the heads' outputs.
  std::array<BufferId, 4> forward(Node& node) {
    const BufferId projected = in_projection().add_forward(pass_, node, node_.inputs[0]);
    const BufferId operands = by_sample(projected, 3 * heads_.head_size, {times(scale(), kLog2OfE), 1, 1});
    const BufferId log_totals = pass_.floats(heads_.floats(1));
    const BufferId outputs = pass_.floats(heads_.floats(heads_.head_size));
    add_all(heads_.forward_ops({operands, log_totals, pass_.floats(heads_.floats(1)), outputs}));
    const BufferId attended = by_channel(outputs, heads_.head_size);
    return {out_projection().add_forward(pass_, node, attended), operands, log_totals, attended};
  }

  std::vector<BufferId> backward(const Backward& from) {
    const std::string& name = node_.layer.name;
    const BufferId of_attended = out_projection().add_backward(pass_, node_, 1, {from.gradient}, name + " out").front();
    pass_.label = name + " backward";
    const Backward of_projected{backward_through_heads(of_attended), from.needs_input_gradient};
    return in_projection().add_backward(pass_, node_, 0, of_projected, name + " in");
  }

 private:
  static constexpr float kLog2OfE = 1.44269504F;

  [[nodiscard]] float scale() const { return inverse_root(to_real(heads_.head_size)); }

  [[nodiscard]] StoredConvolution stored(uint values, uint offset) const {
    Convolution sizes = projection(node_.layer, pass_.columns, values);
    sizes.is_integer = node_.is_integer;
    return {sizes, offset};
  }
  [[nodiscard]] StoredConvolution in_projection() const { return stored(3, node_.offsets[0]); }
  [[nodiscard]] StoredConvolution out_projection() const { return stored(1, node_.offsets[node_.offsets.size() / 2]); }

  BufferId backward_through_heads(BufferId gradient) {
    const Shape of_products{heads_.heads, shape_.height, shape_.width};
    const BufferId products = pass_.add({"head_products",
                                         HeadProducts{heads_.head_size, divisor(pass_.channel_length(shape_))},
                                         {node_.saved[2], gradient, pass_.batch_of(of_products)},
                                         pass_.lanes(of_products),
                                         2 * heads_.head_size});
    const std::vector buffers{node_.saved[0], node_.saved[1], by_sample(products, 1),
                              by_sample(gradient, heads_.head_size), pass_.floats(heads_.floats(3 * heads_.head_size))};
    add_all(heads_.backward_ops(buffers));
    // The keys' gradients are sums of queries, which have been scaled already.
    return by_channel(buffers.back(), 3 * heads_.head_size, {scale(), 0.693147181F, 1});
  }

  void add_all(std::vector<Op> ops) {
    for (Op& op : ops) pass_.add(std::move(op));
  }

  // From [channel][position][sample] to [sample][channel][position].
  BufferId by_sample(BufferId values, uint head_channels, Factors factors = {1, 1, 1}) {
    const uint channels = heads_.heads * head_channels;
    return add_transpose({.rows = heads_.positions,
                          .padded_rows = heads_.places(),
                          .in_plane = pass_.channel_length(shape_),
                          .in_row = pass_.columns,
                          .out_plane = heads_.pitch(),
                          .out_column = channels * heads_.pitch(),
                          .columns = divisor(pass_.columns)},
                         channels, factors, {values, pass_.floats(heads_.floats(head_channels))});
  }

  BufferId by_channel(BufferId values, uint head_channels, Factors factors = {1, 1, 1}) {
    const uint channels = heads_.heads * head_channels;
    return add_transpose({.rows = pass_.columns,
                          .padded_rows = pass_.columns,
                          .in_plane = heads_.pitch(),
                          .in_row = channels * heads_.pitch(),
                          .out_plane = pass_.channel_length(shape_),
                          .out_column = pass_.columns,
                          .columns = divisor(heads_.positions)},
                         channels, factors, {values, pass_.batch_of({channels, shape_.height, shape_.width})});
  }

  BufferId add_transpose(Transpose args, uint planes, Factors factors, std::vector<BufferId> buffers) {
    args.row_quads = divisor(args.padded_rows / 4);
    args.third = planes / 3;
    args.first_factor = factors[0];
    args.second_factor = factors[1];
    args.third_factor = factors[2];
    return pass_.add(
        {"transpose_planes", args, std::move(buffers), planes * args.row_quads.value * args.columns.value, 8});
  }

  PassBuilder& pass_;
  const Node& node_;
  Shape shape_;
  AttentionHeads heads_;
};

struct AttentionLayer final : LayerType {
  AttentionLayer() : LayerType{{.word = "attn", .stem = "attn", .example = "attn2"}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.groups = scanner.whole("the count of heads", 1, kMaxSampleSize);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return std::to_string(layer.groups); }

  [[nodiscard]] std::vector<LayerOption> options() const override {
    return {{"causal", [](Scanner& /*scanner*/, Layer& layer) { layer.is_causal = true; },
             [](const Layer& layer) -> std::string { return layer.is_causal ? "causal" : ""; }},
            no_bias_option()};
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
    return input;
  }

  [[nodiscard]] bool needs_image(const Layer& /*layer*/) const override { return true; }
  [[nodiscard]] bool looks_ahead(const Layer& layer) const override { return !layer.is_causal; }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    const uint width = layer.input.channels;
    const std::uint64_t three = std::uint64_t{3} * width;
    std::vector<TensorSpec> tensors{{.name = layer.name + ".in_proj_weight",
                                     .shape = {three, width},
                                     .fan_in = width,
                                     .fan_out = 3 * width,
                                     .prefers_xavier = true},
                                    {layer.name + ".in_proj_bias", {three}},
                                    {layer.name + ".out_proj.weight", {width, width}, 0, width, width},
                                    {layer.name + ".out_proj.bias", {width}}};
    std::erase_if(tensors, [&](const TensorSpec& tensor) { return !layer.has_bias && tensor.shape.size() == 1; });
    return tensors;
  }

  [[nodiscard]] std::uint64_t multiply_adds(const Layer& layer) const override {
    const std::uint64_t positions = layer.input.pixels();
    return layer.input.size() *
           (std::uint64_t{4} * layer.input.channels + (layer.is_causal ? positions + 1 : 2 * positions));
  }

  [[nodiscard]] std::vector<Convolution> products(const Layer& layer, uint columns) const override {
    return {projection(layer, columns, 3), projection(layer, columns, 1)};
  }

  BufferId forward(PassBuilder& pass, Node& node) const override {
    const std::array<BufferId, 4> made = AttentionOps{pass, node}.forward(node);
    node.saved.assign(made.begin() + 1, made.end());
    return made.front();
  }

  std::vector<BufferId> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    return AttentionOps{pass, node}.backward(from);
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    const char* mask =
        layer.is_causal ? ", attn_mask={0}.new_ones(2 * [{0}.shape[2] * {0}.shape[3]]).triu(1).bool()" : "";
    return {fmt::format("nn.MultiheadAttention({}, {}, {}, batch_first=True)", layer.input.channels, layer.groups,
                        torch_bias(layer)),
            "self." + layer.name + "(*3 * [{0}.flatten(2).transpose(1, 2)]" + mask +
                ")[0].transpose(1, 2).contiguous().view_as({0})"};
  }
};

}  // namespace

LayerTypes attention_layers() {
  static const AttentionLayer attention;
  return {&attention};
}

}  // namespace burro::nn
