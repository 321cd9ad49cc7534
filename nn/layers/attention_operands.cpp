#include "nn/layers/attention_operands.h"

#include <numbers>

#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

// base^(-1 / count), by bisection, since maths libraries differ in their last bits.
double inverse_root_of(double base, uint count) {
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 96; ++halving) {
    const double middle = (low + high) / 2;
    double product = base;
    for (uint i = 0; i < count && product >= 1; ++i) product *= middle;
    (product < 1 ? low : high) = middle;
  }
  return high;
}

// Pair i of n turns by base^(-i / n) radians from one position to the next. A whole turn is 2^32.
Tensor add_rope_steps(PassBuilder& pass, const Layer& layer) {
  if (layer.rope_base == 0) return kNoTensor;
  std::vector<uint> steps(head_size_of(layer) / 2);
  const double ratio = inverse_root_of(layer.rope_base, static_cast<uint>(steps.size()));
  double turns = 0x1p31 / std::numbers::pi;
  for (uint& step : steps) {
    step = (static_cast<uint>(2 * turns) + 1) / 2;
    turns *= ratio;
  }
  return pass.buffers.add_constant("the angles of rotary positions", steps);
}

HeadOperands operand_arguments(const PassBuilder& pass, const Node& node, const Tensor& projected) {
  const Layer& layer = node.layer;
  return {.heads = divisor(layer.groups),
          .sharers = divisor(layer.groups / key_heads_of(layer)),
          .head_size = head_size_of(layer),
          .places = divisor(pass.channel_length(layer.input)),
          .layout = batch_layout(projected),
          .is_window = pass.cache != nullptr ? 1U : 0U,
          .rotates = layer.rope_base != 0 ? 1U : 0U,
          .has_norms = layer.norms_heads ? 1U : 0U,
          .query_weight = node.offset(node.parameters.size() - 2),
          .key_weight = node.offset(node.parameters.size() - 1),
          .epsilon = epsilon_of(layer)};
}

constexpr std::string_view kTorchAttention = R"(class Attention(nn.Module):
    """nn.MultiheadAttention, with fewer heads of keys and values, norms of queries and keys, and rotary positions."""

    def __init__(self, width: int, heads: int, kv: int, causal: bool, rope: float, eps: float, bias: bool) -> None:
        super().__init__()
        self.size, self.heads, self.causal, self.rope = width // heads, [heads, kv, kv], causal, rope
        rows = sum(self.heads) * self.size
        self.in_proj_weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, width)))
        self.in_proj_bias = nn.Parameter(torch.zeros(rows)) if bias else None
        self.out_proj = nn.Linear(width, width, bias)
        self.q_norm, self.k_norm = (nn.RMSNorm(self.size, eps) if eps else nn.Identity() for _ in range(2))

    def rotated(self, x: torch.Tensor) -> torch.Tensor:
        if not self.rope:
            return x
        rates = self.rope ** (-torch.arange(0, self.size, 2, dtype=torch.float64) / self.size)
        angles = torch.arange(x.shape[2])[:, None] * rates
        cos, sin = angles.cos().to(x), angles.sin().to(x)
        low, high = x.chunk(2, -1)
        return torch.cat((low * cos - high * sin, high * cos + low * sin), -1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        projected = nn.functional.linear(x.flatten(2).mT, self.in_proj_weight, self.in_proj_bias)
        q, k, v = projected.unflatten(-1, (-1, self.size)).transpose(1, 2).split(self.heads, 1)
        q, k = self.rotated(self.q_norm(q)), self.rotated(self.k_norm(k))
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal, enable_gqa=True)
        return self.out_proj(mixed.transpose(1, 2).flatten(2)).mT.contiguous().view_as(x)
)";

}  // namespace

Tensor add_operands(PassBuilder& pass, const Node& node, const Tensor& projected) {
  const HeadOperands args = operand_arguments(pass, node, projected);
  const auto [channels, height, width] = node.layer.input;
  return pass.add("make_operands", args, {pass.state, add_rope_steps(pass, node.layer), projected},
                  {pass.batch_of({3 * channels, height, width})}, 3 * args.heads.value * args.places.value,
                  2 * args.head_size);
}

Tensor add_operands_backward(PassBuilder& pass, const Node& node, const Tensor& projected, const Tensor& gradient) {
  const Layer& layer = node.layer;
  const HeadOperands args = operand_arguments(pass, node, projected);
  const Shape normed{(layer.groups + key_heads_of(layer)) * args.head_size, layer.input.height, layer.input.width};
  const Tensor normalized = layer.norms_heads ? pass.batch_of(normed) : kNoTensor;
  const Tensor of_norms = layer.norms_heads ? pass.batch_of(normed) : kNoTensor;
  const Tensor of_projected =
      pass.add("make_operands_backward", args, {pass.state, add_rope_steps(pass, layer), projected, gradient},
               {normalized, of_norms, pass.batch_of(shape_of(projected))}, projected.size() / args.head_size,
               4 * args.head_size);
  if (layer.norms_heads && node.is_trained) {
    pass.add("head_norm_gradients", args, {add_channel_sums(pass, kPlainSums, normalized, of_norms)}, {pass.gradients},
             2 * args.head_size, layer.groups * kChannelLanes);
  }
  return of_projected;
}

TorchText torch_text_with_operands(const Layer& layer) {
  return {.module = fmt::format("Attention({}, {}, kv={}, causal={}, rope={}, eps={}, {})", layer.input.channels,
                                layer.groups, key_heads_of(layer), layer.is_causal ? "True" : "False", layer.rope_base,
                                layer.norms_heads ? epsilon_of(layer) : 0.0F, torch_bias(layer)),
          .definition = kTorchAttention};
}

}  // namespace burro::nn
