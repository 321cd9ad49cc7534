#include "nn/passes/fusion.h"

#include <algorithm>
#include <map>

#include "nn/arithmetic/lowering.h"

namespace burro::nn {
namespace {

// The input of `activate_backward` whose signs tell a ReLU's derivative: that ReLU's output.
constexpr std::size_t kSeenInput = 1;

// Halves would be rounded before a leaky slope, and after it again.
bool can_fuse(const Op& relu) {
  const Activation& activation = *relu.arguments.as<Activation>();
  return activation.function == kRectifier && (activation.slope == 0 || !relu.has_halves());
}

// Gives the op the slope of a ReLU, or of its gradient. False if `relu` is another function, or the op has a slope.
template <typename Args>
bool take_slope(Op& op, const Op& relu) {
  const Activation& activation = *relu.arguments.as<Activation>();
  Args args = *op.arguments.as<Args>();
  float* slope = nullptr;
  if constexpr (requires { args.epilogue; }) {
    slope = &args.epilogue.slope;
  } else {
    slope = &args.slope;
  }
  if (!can_fuse(relu) || std::exchange(*slope, activation.slope) != 1) return false;
  op.arguments = args;
  return true;
}

// Each direction of a product has only its own epilogues. A transposed convolution takes them the other way round.
bool runs_as(const Op& op, uint direction) {
  const Product* product = op.arguments.as<Product>();
  return product == nullptr || product->direction == direction;
}

template <typename Args>
bool apply_relu(Op& first, const Op& relu, PassBuilder& /*pass*/) {
  return runs_as(first, kForward) && take_slope<Args>(first, relu);
}

// The epilogue reads the ReLU's output from this input. An integer product reads only its signs, so the floats can go.
template <typename Args, std::size_t Input>
bool undo_relu_in_epilogue(Op& first, const Op& relu, PassBuilder& pass) {
  Args args = *first.arguments.as<Args>();
  const Activation& activation = *relu.arguments.as<Activation>();
  if (!can_fuse(relu) || args.epilogue.action != kRelu || !runs_as(first, kInputGradient)) return false;
  const Tensor& seen = relu.inputs[kSeenInput];
  const std::optional<Tensor> signs = first.inputs[0].type != ElementType::kI8x4 ? seen : keep_signs(pass, seen);
  if (!signs) return false;
  args.epilogue = {.action = kReluBackward, .slope = activation.slope};
  first.arguments = args;
  first.inputs[Input] = *signs;
  return true;
}

// A norm and a pool take the signs from an input that they read anyway. It must be the ReLU's output.
bool undo_relu_in_norm(Op& norm, const Op& relu, PassBuilder& /*pass*/) {
  return norm.inputs[1].buffer == relu.inputs[kSeenInput].buffer && take_slope<Norm>(norm, relu);
}

bool undo_relu_in_pool(Op& relu, const Op& pool, PassBuilder& /*pass*/) {
  Op both = pool;
  if (pool.inputs[1].buffer != relu.inputs[kSeenInput].buffer || !take_slope<Pool>(both, relu)) return false;
  both.inputs.back() = relu.inputs.back();
  relu = both;
  return true;
}

bool undo_relu_in_sum(Op& sum, const Op& relu, PassBuilder& /*pass*/) {
  if (sum.outputs.back().buffer == relu.inputs[kSeenInput].buffer || !take_slope<Sum>(sum, relu)) return false;
  sum.arguments = Sum{.slope = sum.arguments.as<Sum>()->slope, .undoes_relu = 1};
  sum.inputs.back() = relu.inputs[kSeenInput];
  return true;
}

// It must come before any rule that gives the sum a slope.
template <typename Args>
bool add_in_norm(Op& norm, const Op& sum, PassBuilder& /*pass*/) {
  Args args = *norm.arguments.as<Args>();
  if (std::exchange(args.has_addend, 1) != 0) return false;
  norm.arguments = args;
  norm.inputs.back() = sum.inputs[sum.inputs[0].buffer == norm.outputs.back().buffer ? 1 : 0];
  return true;
}

// The product of two batches is the gradient of an activation, as in a gated layer.
bool multiply_in_activation(Op& product, const Op& activation, PassBuilder& /*pass*/) {
  if (activation.inputs[kSeenInput].buffer == product.outputs.back().buffer) return false;
  Op both = activation;
  Activation args = *both.arguments.as<Activation>();
  args.has_factor = 1;
  both.arguments = args;
  std::ranges::copy(product.inputs, both.inputs.end() - 2);
  product = both;
  return true;
}

bool add_to_tail(Op& first, const Op& second, PassBuilder& /*pass*/) {
  if (first.last().outputs.back().buffer != second.inputs.front().buffer) return false;
  first.tail.push_back(second);
  return true;
}

// For kernels with a lane for each value, which cl/rounding/measure_tiled.cl can call.
bool measure_in_tail(Op& first, const Op& measure, PassBuilder& pass) {
  return first.tail.empty() && add_to_tail(first, measure, pass);
}

// Only the op that writes the last of an op's inputs can absorb it, since all other inputs exist by then.
void apply_rule(const FusionRule& rule, PassBuilder& pass, const Tensor& output) {
  std::map<BufferId, uint> reads{{output.buffer, 1}};
  for (const Op& op : pass.ops) {
    for (const Tensor& input : op.inputs) ++reads[input.buffer];
  }
  std::map<BufferId, Op*> writers;  // the last so far
  for (Op& op : pass.ops) {
    Op* first = nullptr;
    for (const Tensor& input : op.inputs) first = std::max(first, writers[input.buffer], std::less{});
    Op* writer = &op;
    if (op.kernel == rule.second && first != nullptr && std::ranges::count(rule.firsts, first->kernel) != 0) {
      const KernelPair pair{first->kernel, op.kernel};
      const BufferId between = first->last().outputs.back().buffer;
      const bool is_linked = std::ranges::count(op.inputs, between, &Tensor::buffer) != 0;
      if (is_linked && (rule.keeps_value || reads[between] == 1) && rule.merge(*first, op, pass)) {
        if (!rule.keeps_value) first->outputs.back() = op.outputs.back();
        first->fusions.push_back(pair);
        op.kernel = {};
        writer = first;
      }
    }
    for (const Op& part : op.apart()) {
      for (const Tensor& written : part.outputs) writers[written.buffer] = writer;
    }
    writers.erase(kNoTensor.buffer);
  }
  std::erase_if(pass.ops, [](const Op& op) { return op.kernel.empty(); });
}

}  // namespace

const std::vector<FusionRule>& fusion_rules() {
  static const std::vector<FusionRule> rules{
      {{"normalize_batch"}, "add_values", add_in_norm<Norm>},
      {{"normalize_slices_backward"}, "add_values", add_in_norm<SliceNorm>},
      {{"product"}, "activate", apply_relu<Product>},
      {{"convolve_groups"}, "activate", apply_relu<Grouped>},
      {{"normalize_batch"}, "activate", apply_relu<Norm>},
      {{"add_values"}, "activate", apply_relu<Sum>},
      {{"activate_backward"}, "pool_backward", undo_relu_in_pool},
      {{"product"}, "activate_backward", undo_relu_in_epilogue<Product, kExtraInput>},
      {{"convolve_groups_backward"}, "activate_backward", undo_relu_in_epilogue<Grouped, 1>},
      {{"normalize_backward"}, "activate_backward", undo_relu_in_norm},
      {{"add_values"}, "activate_backward", undo_relu_in_sum},
      {{"multiply_values"}, "activate_backward", multiply_in_activation},
      {{"channel_sums"}, "reduce_parts", add_to_tail, /*keeps_value=*/true},
      {{"channel_sums"}, "norm_statistics", add_to_tail, /*keeps_value=*/true},
      {{"channel_sums"}, "norm_gradients", add_to_tail, /*keeps_value=*/true},
      {{"channel_sums"}, "slice_norm_gradients", add_to_tail, /*keeps_value=*/true},
      {{"activate", "activate_backward", "add_values", "normalize_batch", "normalize_backward", "normalize_slices",
        "multiply_values", "normalize_slices_backward", "pool", "pool_backward", "scale_queries_and_keys",
        "finish_gram", "finish_polynomial", "finish_iteration"},
       "measure_matrix",
       measure_in_tail,
       /*keeps_value=*/true}};
  return rules;
}

void fuse(PassBuilder& pass, const Tensor& output) {
  for (const FusionRule& rule : fusion_rules()) apply_rule(rule, pass, output);
}

}  // namespace burro::nn
