#include "workunits/train/weights/llama.h"

#include "nn/graph/layer_type.h"

namespace burro {
namespace {

// Adds a weight of this shape and perhaps its bias, under a prefix of each side. Their layers have no 1x1 window.
void add_module(std::vector<Llama::Tensor>& tensors, const std::string& ours, const std::string& theirs,
                const std::vector<std::uint64_t>& shape, bool has_bias = false) {
  tensors.push_back({ours + ".weight", shape, {{theirs + ".weight", shape}}});
  if (ours.starts_with("conv")) tensors.back().shape.resize(4, 1);
  if (has_bias) tensors.push_back({ours + ".bias", {shape[0]}, {{theirs + ".bias", {shape[0]}}}});
}

void add_attention(std::vector<Llama::Tensor>& tensors, const Llama& net, const std::string& ours,
                   const std::string& theirs) {
  const std::uint64_t head_size = net.width / net.heads;
  const std::uint64_t rows = (net.heads + 2 * net.key_heads) * head_size;
  Llama::Tensor weight{ours + ".in_proj_weight", {rows, net.width}};
  Llama::Tensor bias{ours + ".in_proj_bias", {rows}};
  for (const char operand : {'q', 'k', 'v'}) {
    const std::uint64_t own_rows = (operand == 'q' ? net.heads : net.key_heads) * head_size;
    weight.parts.push_back({fmt::format("{}.{}_proj.weight", theirs, operand), {own_rows, net.width}});
    bias.parts.push_back({fmt::format("{}.{}_proj.bias", theirs, operand), {own_rows}});
  }
  tensors.push_back(weight);
  if (net.has_attention_bias) tensors.push_back(bias);
  add_module(tensors, ours + ".out_proj", theirs + ".o_proj", {net.width, net.width}, net.has_attention_bias);
  for (const char* norm : {".q_norm", ".k_norm"}) {
    if (net.norms_heads) add_module(tensors, ours + norm, theirs + norm, {head_size});
  }
}

}  // namespace

std::string Llama::netdef() const {
  const std::string eps = "eps=" + nn::amount_text(epsilon);
  const std::string norm = epsilon == 1e-6F ? "rms" : "rms{" + eps + "}";
  const std::string attention =
      fmt::format("attn{}{{causal,rope={},kv={}{}{}}}", heads, nn::amount_text(rope_base), key_heads,
                  norms_heads ? ",qknorm," + eps : "", has_attention_bias ? "" : ",nobias");
  const char* bias = has_mlp_bias ? "" : "{nobias}";
  const std::string up = fmt::format("{}c1{}", inner_width, bias);
  const std::string gated = has_gate_first ? up + "-silu|" + up : up + "|" + up + "-silu";
  return fmt::format("embed{0}{{tokens={1}}}-{2}*(res({3}-{4})-res({3}-mul({5})-{0}c1{6}))-{3}-{1}c1{{{7}}}", width,
                     tokens, blocks, norm, attention, gated, bias, is_tied ? "tied" : "nobias");
}

std::vector<Llama::Tensor> Llama::tensors() const {
  std::vector<Tensor> all;
  std::uint64_t norms = 0;
  std::uint64_t products = 0;
  const auto add_norm = [&](const std::string& theirs) {
    add_module(all, fmt::format("rms{}", ++norms), theirs, {width});
  };
  const auto product = [&] { return fmt::format("conv{}", ++products); };
  add_module(all, "embed1", "model.embed_tokens", {tokens, width});
  for (std::uint64_t block = 0; block < blocks; ++block) {
    const std::string theirs = fmt::format("model.layers.{}.", block);
    add_norm(theirs + "input_layernorm");
    add_attention(all, *this, fmt::format("attn{}", block + 1), theirs + "self_attn");
    add_norm(theirs + "post_attention_layernorm");
    for (const bool is_gate : {has_gate_first, !has_gate_first})
      add_module(all, product(), theirs + (is_gate ? "mlp.gate_proj" : "mlp.up_proj"), {inner_width, width},
                 has_mlp_bias);
    add_module(all, product(), theirs + "mlp.down_proj", {width, inner_width}, has_mlp_bias);
  }
  add_norm("model.norm");
  if (!is_tied) add_module(all, product(), "lm_head", {tokens, width});
  return all;
}

}  // namespace burro
