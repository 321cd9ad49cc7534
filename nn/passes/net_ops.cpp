#include "nn/passes/net_ops.h"

#include <algorithm>

#include "nn/graph/random_streams.h"
#include "nn/layers/shared_ops.h"
#include "nn/passes/fusion.h"

namespace burro::nn {
namespace {

// Whether this layer is a max-pool that applies the slope of the ReLU before it to each window's gradient, and not to
// the sum over windows. With a leaky slope and overlapping windows the two round differently, so docs/arithmetic.md
// fixes where it happens.
bool takes_slope_by_window(const Graph& net, std::size_t layer) {
  const std::array<std::vector<std::string_view>, 3> backwards{
      {{"maxpool", "gmp"}, {"relu", "lrelu"}, {"dense", "conv", "bn", "add"}}};
  ValueId value = layer + 1;
  for (const std::vector<std::string_view>& stems : backwards) {
    if (value == 0 || std::ranges::count(stems, net.layers()[value - 1].type->traits.stem) == 0) return false;
    if (value != layer + 1 && net.users_of(value) != 1) return false;
    value = net.layers()[value - 1].inputs.front();
  }
  return true;
}

// Where the gradients of a layer's trained tensors lie.
Tensor own_part_of(const Tensor& gradients, std::span<const Parameter> parameters) {
  uint begin = gradients.size();
  uint end = 0;
  for (const Parameter& parameter : parameters) {
    if (parameter.role != Parameter::Role::kTrained) continue;
    begin = std::min(begin, parameter.stored.offset);
    end = std::max(end, parameter.stored.place_of(parameter.stored.size() - 1) + 1);
  }
  return part_of_array(gradients, std::min(begin, end), end);
}

}  // namespace

// Sets the pass's layout and type, and brings the inputs to them. A product of bytes rounds floats as well as halves.
void NetOps::choose_form_of_output(Node& node, bool is_last) {
  const Layer& layer = node.layer;
  // A last product may give far more values than it takes, so its input is the one to transpose.
  const bool ends_net = is_last && layer.type->traits.has_outputs;
  if (pass_.choices.spares_transposes || stored_ == ElementType::kBF16)
    pass_.layout = ends_net ? Layout::kSamplesLast : layer.type->layout(node);
  const bool takes_any = node.operands == ElementType::kI8x4 || layer.type->traits.takes == DataType::kToken;
  const bool gets_halves = std::ranges::count(node.inputs, ElementType::kBF16, &Tensor::type) != 0;
  pass_.type = takes_any || (gets_halves && layer.type->takes_halves(layer)) ? stored_ : ElementType::kF32;
  for (Tensor& given : node.inputs) given = takes_any ? in_layout(pass_, given) : in_layout_and_type(pass_, given);
}

Tensor NetOps::add_forward(const Tensor& input, std::optional<std::size_t> layers, bool takes_halves) {
  for (const Layer& layer : std::span{net_.layers()}.first(layers.value_or(net_.layers().size()))) {
    const std::size_t i = nodes_.size();
    const std::span<const Parameter> parameters = layout_.of_layer(net_.owner_of_tensors(i));
    if (layer.is_tied) nodes_[net_.owner_of_tensors(i)].lends_tensors = true;
    const bool is_trained = !parameters.empty() && parameters.front().role != Parameter::Role::kFrozen;
    Node& node =
        nodes_.emplace_back(Node{layer, lowering_, random_stream(pass_.seed, i), parameters, is_trained, operands_[i]});
    for (const ValueId value : layer.inputs) node.inputs.push_back(value == 0 ? input : nodes_[value - 1].output);
    pass_.label = layer.name + " forward";
    choose_form_of_output(node, i + 1 == net_.layers().size());
    node.output = layer.type->forward(pass_, node);
  }
  pass_.layout = Layout::kSamplesLast;
  if (!takes_halves) pass_.type = ElementType::kF32;
  return nodes_.empty() ? input : in_layout_and_type(pass_, nodes_.back().output);
}

void NetOps::add_backward(const Tensor& output_gradient) {
  std::vector<bool> needs_gradient{false};  // by value: whether a trained parameter lies before it
  const auto has_input_in_need = [&](const Layer& layer) {
    return std::ranges::any_of(layer.inputs, [&](ValueId value) { return needs_gradient[value]; });
  };
  for (const Node& node : nodes_) needs_gradient.push_back(node.is_trained || has_input_in_need(node.layer));

  std::vector<std::optional<Tensor>> gradients(needs_gradient.size());
  gradients.back() = output_gradient;
  const Tensor of_parameters = pass_.gradients;
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    if (!gradients[i + 1] || !needs_gradient[i + 1]) continue;
    const Node& node = nodes_[i];
    pass_.label = node.layer.name + " backward";
    pass_.layout = node.output.layout();
    pass_.type = node.output.type;
    pass_.gradients = own_part_of(of_parameters, node.parameters);
    Backward from{in_layout_and_type(pass_, *gradients[i + 1]), has_input_in_need(node.layer)};
    std::vector<ValueId> inputs = node.layer.inputs;
    if (takes_slope_by_window(net_, i)) {
      // The ReLU's gradient comes first, on the pool's output, whose values are those of the windows' winners.
      const Layer& relu = nodes_[inputs.front() - 1].layer;
      from.gradient = add_relu_backward(pass_, node.output, relu.amount, from.gradient);
      inputs = relu.inputs;
    }
    const std::vector<Tensor> of_inputs = node.layer.type->backward(pass_, node, from);
    for (std::size_t k = of_inputs.size(); k-- > 0;) {
      if (!needs_gradient[inputs[k]]) continue;
      pass_.layout = nodes_[inputs[k] - 1].output.layout();
      pass_.type = nodes_[inputs[k] - 1].output.type;
      const Tensor term = in_layout_and_type(pass_, of_inputs[k]);
      std::optional<Tensor>& sum = gradients[inputs[k]];
      sum = sum ? add_sum(pass_, *sum, term) : term;
    }
  }
  pass_.type = ElementType::kF32;
  pass_.gradients = of_parameters;
}

Tensor NetOps::add_target_moves(Tensor targets, std::size_t layers, float fill) {
  for (std::size_t i = 0; i < layers; ++i) {
    Layer layer = net_.layers()[i];
    if (!layer.type->traits.moves_pixels) continue;
    layer.input.channels = layer.output.channels = targets.extents[kChannel];
    pass_.label = layer.name + " on the targets";
    Node node{.layer = layer,
              .lowering = lowering_,
              .stream = random_stream(pass_.seed, i),
              .fill = fill,
              .inputs = {targets}};
    targets = layer.type->forward(pass_, node);
  }
  return targets;
}

PassOps NetOps::finish(const Tensor& output) {
  lowering_.finish();
  if (pass_.choices.fuses) fuse(pass_, output);
  return {std::move(pass_.ops), output};
}

}  // namespace burro::nn
