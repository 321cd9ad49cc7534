// The descriptor of one type of layer. Each of nn/layers/ fills one in, and nothing else knows the types apart.
#pragma once

#include <algorithm>
#include <functional>

#include "kernels/nn/convolution.h"
#include "nn/graph/graph.h"
#include "nn/graph/pass_builder.h"
#include "nn/graph/scanner.h"

namespace burro::nn {

// A tensor of a layer, as PyTorch names and shapes it.
struct TensorSpec {
  std::string name;  // "conv2.weight"
  std::vector<std::uint64_t> shape;
  float start = 0;           // the starting value, unless it is random
  std::uint32_t fan_in = 0;  // if not 0, the starting values are random, in a range that the two fans set
  std::uint32_t fan_out = 0;
  bool is_running_statistic = false;  // it follows the batches, and not a gradient
  bool prefers_xavier = false;        // PyTorch starts it by Xavier's rule
  float deviation = 0;                // if not 0, the starting values are normal, whatever the unit's `init`

  // In double, since it can pass 2^64 before the net's size has been checked.
  [[nodiscard]] double size() const;
};

// One option between a layer's braces.
struct LayerOption {
  std::string_view key;
  std::function<void(Scanner&, Layer&)> read;  // what follows the key
  // The canonical spelling, or nothing at the default. Null for an option that is only another spelling.
  std::function<std::string(const Layer&)> text;
};

// A row of a net's table of parameters.
struct Parameter : TensorSpec {
  enum class Role : std::uint8_t { kTrained, kRunning, kFrozen };

  std::size_t layer = 0;
  uint number = 0;  // among its layer's
  Role role = Role::kTrained;
  Tensor stored;                  // its place in the state, and that of its gradient among the gradients
  bool is_hidden_matrix = false;  // the weights of a product that is neither first nor last in the net

  [[nodiscard]] std::uint64_t padded_size() const {
    return std::uint64_t{stored.size()} / stored.extents[0] * stored.strides[1];
  }
};

class Lowering;

// One layer in one pass.
struct Node {
  const Layer& layer;
  Lowering& lowering;  // makes the ops of its products
  RandomStream stream;
  std::span<const Parameter> parameters;
  bool is_trained = false;                   // it has parameters, and is not frozen
  ElementType operands = ElementType::kF32;  // of its products
  float fill = 0;                            // of the border that a shift leaves
  std::vector<Tensor> inputs;
  Tensor output;
  std::vector<Tensor> saved;   // whatever else the forward ops leave for the backward ones
  bool lends_tensors = false;  // to a later layer, which writes its share of their gradients first

  [[nodiscard]] uint offset(std::size_t parameter) const { return parameters[parameter].stored.offset; }
  // For a layer that takes either: the positions stay last if they are in any input.
  [[nodiscard]] Layout given_layout() const { return std::ranges::max(inputs, {}, &Tensor::layout).layout(); }
};

// The gradient of a node's output, and what is wanted from it.
struct Backward {
  Tensor gradient;
  bool needs_input_gradient = true;  // false if nothing before the node learns
};

// An option that is only its key, and turns a setting on.
inline LayerOption flag_option(std::string_view key, bool Layer::*setting) {
  return {key, [=](Scanner& /*scanner*/, Layer& layer) { layer.*setting = true; },
          [=](const Layer& layer) { return std::string{layer.*setting ? key : ""}; }};
}

// Such as "groups=4".
inline LayerOption count_option(std::string_view key, std::uint32_t Layer::*setting, std::uint32_t most) {
  return {key,
          [=](Scanner& scanner, Layer& layer) {
            scanner.expect('=');
            layer.*setting = scanner.whole(key, 1, most);
          },
          [=](const Layer& layer) {
            return layer.*setting != Layer{}.*setting ? fmt::format("{}={}", key, layer.*setting) : "";
          }};
}

inline LayerOption no_bias_option() {
  return {"nobias", [](Scanner& /*scanner*/, Layer& layer) { layer.has_bias = false; },
          [](const Layer& layer) -> std::string { return layer.has_bias || layer.is_tied ? "" : "nobias"; }};
}

inline const char* torch_bias(const Layer& layer) { return layer.has_bias ? "bias=True" : "bias=False"; }

// A layer in Python is a module, an expression of its inputs {0}, {1}, ..., both, or nothing outside training.
struct TorchText {
  std::string module;
  std::string expression;
  std::string_view definition;  // of the module's class, if PyTorch has none
};

struct LayerTraits {
  std::string_view word;         // in a netdef
  std::string_view stem = word;  // of its layers' names
  std::string_view example = word;
  std::string_view alias;
  bool has_outputs = false;  // a count stands before its word, and an activation may stand among its options
  AmountOption amount;
  bool is_activation = false;
  DataType takes = DataType::kFloat;
  bool is_join = false;             // it has an input for each of the branches that follow its word
  bool fixes_size = false;          // its tensors fit only one size of image
  bool gives_one_position = false;  // whatever its input
  bool enlarges = false;            // it can make many positions of one
  bool augments = false;            // it disturbs samples at random
  bool moves_pixels = false;        // and image targets must move with them
  bool mixes_samples = false;       // in training it needs more than one value of each channel in a batch
  bool has_backward = true;         // if not, it must come before every layer that learns
  float epsilon = 0;                // of its norms, by default
};

class LayerType {
 public:
  explicit LayerType(LayerTraits own_traits) : traits{own_traits} {}
  virtual ~LayerType() = default;

  // What stands between its word and its braces, such as "5z".
  virtual void read_size(Scanner& /*scanner*/, Layer& /*layer*/) const {}
  [[nodiscard]] virtual std::string size_text(const Layer& /*layer*/) const { return {}; }
  [[nodiscard]] virtual std::vector<LayerOption> options() const { return {}; }

  // The layer's window fits its input. Throws an InputError that completes "layer 4, conv2 (64c5z), ...".
  [[nodiscard]] virtual Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const {
    return layer.input;
  }
  [[nodiscard]] virtual std::vector<TensorSpec> tensors(const Layer& /*layer*/) const { return {}; }
  // Of its forward pass for one sample, if they are most of its work.
  [[nodiscard]] virtual std::uint64_t multiply_adds(const Layer& /*layer*/) const { return 0; }
  // Those of its convolutions that run as matrix products, for tuning.
  [[nodiscard]] virtual std::vector<Convolution> products(const Layer& /*layer*/, uint /*columns*/) const { return {}; }
  // Whether it is meant for images, although it would fit a single pixel too.
  [[nodiscard]] virtual bool needs_image(const Layer& /*layer*/) const { return false; }
  // Whether an output can depend on a later position of the input, which would let a language model cheat.
  [[nodiscard]] virtual bool looks_ahead(const Layer& layer) const {
    return layer.window.width > 1 || traits.gives_one_position || traits.moves_pixels;
  }

  // Of its output. Inputs that have another are first transposed.
  [[nodiscard]] virtual Layout layout(const Node& /*node*/) const { return Layout::kSamplesLast; }

  // Whether, unless its products round their operands, it can take and give halves.
  [[nodiscard]] virtual bool takes_halves(const Layer& /*layer*/) const { return true; }

  // Adds plain ops, and gives the output, which is the input if the layer does nothing in this pass.
  virtual Tensor forward(PassBuilder& pass, Node& node) const = 0;
  // Writes the gradients of its tensors if it is trained. Gives that of each input, if those are needed.
  virtual std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const = 0;
  [[nodiscard]] virtual TorchText torch_text(const Layer& /*layer*/) const { return {}; }

  const LayerTraits traits;
};

// Where a dense layer or a convolution stands in its net. Other layers are neither.
struct ProductPlace {
  bool is_first = false;  // no product or embedding comes before it
  bool is_last = false;   // no product comes after it
};
// By layer.
std::vector<ProductPlace> product_places(const Graph& net);

inline std::vector<TensorSpec> tensors_of(const Layer& layer) { return layer.type->tensors(layer); }
inline bool has_tensors(const Layer& layer) { return !tensors_of(layer).empty(); }
// Running statistics do not count.
std::uint64_t parameter_count(const Layer& layer);
// The canonical spelling, without a join's branches.
std::string layer_text(const Layer& layer);
std::string amount_text(float amount);

inline float epsilon_of(const Layer& layer) { return layer.epsilon != 0 ? layer.epsilon : layer.type->traits.epsilon; }

inline LayerOption epsilon_option() {
  return {"eps",
          [](Scanner& scanner, Layer& layer) {
            scanner.expect('=');
            const float epsilon = scanner.fraction("eps", kLeastSetting, 1);
            layer.epsilon = epsilon != layer.type->traits.epsilon ? epsilon : 0;
          },
          [](const Layer& layer) { return layer.epsilon != 0 ? "eps=" + amount_text(layer.epsilon) : ""; }};
}

}  // namespace burro::nn
