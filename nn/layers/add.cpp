// The sum of several values, from the first to the last. A netdef has no word for it.
#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

struct AddLayer final : LayerType {
  AddLayer() : LayerType{{.stem = "add", .is_join = true, .fuses_rectifier = true}} {}

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& inputs) const override {
    for (const Shape& other : inputs) {
      if (other != layer.input) throw InputError{fmt::format("cannot add {} and {}", layer.input.text(), other.text())};
    }
    return layer.input;
  }

  BufferId forward(PassBuilder& pass, Node& node) const override {
    BufferId sum = node.inputs[0];
    for (std::size_t i = 1; i < node.inputs.size(); ++i) {
      sum = add_sum(pass, node.layer.output, sum, node.inputs[i], i + 1 == node.inputs.size() ? node.slope : 1);
    }
    return sum;
  }

  std::vector<BufferId> backward(PassBuilder& /*pass*/, const Node& node, const Backward& from) const override {
    return std::vector(node.inputs.size(), from.gradient);
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    std::string sum = "{0}";
    for (std::size_t i = 1; i < layer.inputs.size(); ++i) sum += fmt::format(" + {{{}}}", i);
    return {.expression = sum};
  }
};

}  // namespace

LayerTypes add_layers() {
  static const AddLayer add;
  return {&add};
}

}  // namespace burro::nn
