// `add(A|B)`, `mul(A|B)` and `cat(A|B)`: the outputs of branches are added, multiplied, or joined by channel, from the
// first to the last.
#include <fmt/ranges.h>

#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

// `fits` compares a branch's shape with that of the branch `model`.
void require_fit(const std::vector<Shape>& branches, std::size_t model, std::string_view rule,
                 const std::function<bool(const Shape&, const Shape&)>& fits) {
  for (std::size_t i = 0; i < branches.size(); ++i) {
    if (fits(branches[i], branches[model])) continue;
    const auto [first, second] = std::minmax(i, model);
    throw InputError{fmt::format("needs branches {}, but branch {} gives {} and branch {} gives {}", rule, first + 1,
                                 branches[first].text(), second + 1, branches[second].text())};
  }
}

// "{0} + {1}"
std::string torch_inputs(const Layer& layer, std::string_view between) {
  std::vector<std::string> inputs;
  for (std::size_t i = 0; i < layer.inputs.size(); ++i) inputs.push_back(fmt::format("{{{}}}", i));
  return fmt::format("{}", fmt::join(inputs, between));
}

struct AddLayer final : LayerType {
  AddLayer() : LayerType{{.word = "add", .example = "add(|tanh)", .is_join = true}} {}

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& inputs) const override {
    require_fit(inputs, 0, "of one shape", std::equal_to{});
    return layer.input;
  }

  [[nodiscard]] Layout layout(const Node& node) const override { return node.given_layout(); }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    Tensor sum = node.inputs[0];
    for (std::size_t i = 1; i < node.inputs.size(); ++i) sum = add_sum(pass, sum, node.inputs[i]);
    return sum;
  }

  std::vector<Tensor> backward(PassBuilder& /*pass*/, const Node& node, const Backward& from) const override {
    return std::vector(node.inputs.size(), from.gradient);
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {.expression = torch_inputs(layer, " + ")};
  }
};

struct MultiplyLayer final : LayerType {
  MultiplyLayer() : LayerType{{.word = "mul", .example = "mul(|gap-sigmoid)", .is_join = true}} {}

  [[nodiscard]] Shape output_shape(const Layer& /*layer*/, const std::vector<Shape>& inputs) const override {
    const auto largest = std::ranges::max_element(inputs, {}, &Shape::pixels);
    require_fit(
        inputs, largest - inputs.begin(), "of one shape, or with its channels at one position",
        [](const Shape& shape, const Shape& model) { return shape == model || shape == Shape{model.channels}; });
    return *largest;
  }

  [[nodiscard]] Layout layout(const Node& node) const override {
    const bool spreads =
        std::ranges::any_of(node.inputs, [&](const Tensor& input) { return shape_of(input) != node.layer.output; });
    return spreads ? Layout::kSamplesLast : node.given_layout();
  }

  // Saves the product of the branches before each but the first.
  Tensor forward(PassBuilder& pass, Node& node) const override {
    Tensor product = spread(pass, node, 0);
    for (std::size_t i = 1; i < node.inputs.size(); ++i)
      product = multiply(pass, node, node.saved.emplace_back(product), spread(pass, node, i));
    return product;
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    std::vector<Tensor> gradients(node.inputs.size(), from.gradient);
    for (std::size_t i = node.inputs.size(); i-- > 1;) {
      gradients[i] = multiply(pass, node, gradients[0], node.saved[i - 1]);
      gradients[0] = multiply(pass, node, gradients[0], spread(pass, node, i));
    }
    // A branch of one position adds its gradients across, and then down.
    const Shape whole = node.layer.output;
    const Shape lines{whole.channels, whole.height, 1};
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      const Shape shape = shape_of(node.inputs[i]);
      if (shape != whole) gradients[i] = add_block_sums(pass, add_block_sums(pass, gradients[i], lines), shape);
    }
    return gradients;
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {.expression = torch_inputs(layer, " * ")};
  }

 private:
  static Tensor spread(PassBuilder& pass, const Node& node, std::size_t branch) {
    return add_enlarging(pass, node.inputs[branch], node.layer.output);
  }

  static Tensor multiply(PassBuilder& pass, const Node& node, const Tensor& a, const Tensor& b) {
    return pass.add_map("multiply_values", Sum{}, {a, b}, node.layer.output, 2);
  }
};

struct ConcatenateLayer final : LayerType {
  ConcatenateLayer() : LayerType{{.word = "cat", .example = "cat(|tanh)", .is_join = true}} {}

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& inputs) const override {
    require_fit(inputs, 0, "of one height and width",
                [](const Shape& a, const Shape& b) { return a.height == b.height && a.width == b.width; });
    Shape shape{0, layer.input.height, layer.input.width};
    for (const Shape& input : inputs) shape.channels += input.channels;
    return shape;
  }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    const Tensor output = pass.batch_of(node.layer.output);
    for (uint i = 0, offset = 0; i < node.inputs.size(); offset += node.inputs[i++].size())
      pass.add("copy_values", Copy{.to = offset}, {node.inputs[i]}, {output}, node.inputs[i].size());
    return output;
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    std::vector<Tensor> gradients;
    for (uint offset = 0; const Tensor& input : node.inputs) {
      gradients.push_back(pass.add_map("copy_values", Copy{.from = offset}, {from.gradient}, shape_of(input)));
      offset += input.size();
    }
    return gradients;
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {.expression = "torch.cat((" + torch_inputs(layer, ", ") + "), 1)"};
  }
};

}  // namespace

LayerTypes join_layers() { return one_of_each<AddLayer, MultiplyLayer, ConcatenateLayer>(); }

}  // namespace burro::nn
