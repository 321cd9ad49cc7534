// A net as a graph: layers, and the typed tensors that pass between them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "nn/graph/shape.h"

namespace burro::nn {

class LayerType;

// Only a net's input can hold tokens, which are whole numbers.
enum class DataType : std::uint8_t { kFloat, kToken };

// Value 0 is the net's input, and value i + 1 is the output of layer i.
using ValueId = std::size_t;

// Each type of layer uses only some of the settings.
struct Layer {
  const LayerType* type = nullptr;
  std::string name;  // "conv2": counted for each type, from 1
  std::vector<ValueId> inputs;
  std::uint32_t outputs = 0;  // the units of a dense layer, the filters of a convolution, or an embedding's width
  Extent window;              // of a filter, a pool or a crop
  Extent stride;              // or the factor of enlarging
  Extent padding{0, 0};       // on each side of a window's input; or the farthest shift
  std::uint32_t groups = 1;   // of channels: those of a convolution or a norm, or the heads of attention
  std::uint32_t tokens = 256;
  bool has_bias = true;
  bool is_causal = false;
  float amount = 0;  // a leaky slope, the share dropped, or the deviation of noise
  Shape input;       // of its first input; infer_types() sets this and the next
  Shape output;
  Extent dilation;              // from one tap of a filter to the next
  std::uint32_t key_heads = 0;  // of attention, if they are fewer than those of its queries
  float rope_base = 0;          // 0 without rotary positions
  float epsilon = 0;            // of a norm, if it is not its type's
  bool norms_heads = false;     // attention's queries and keys
  bool uses_tanh = false;       // GELU's approximation
  bool is_tied = false;         // its weights are the table of the first embedding

  // Of the input that one window covers.
  [[nodiscard]] Extent reach() const {
    return {(window.height - 1) * dilation.height + 1, (window.width - 1) * dilation.width + 1};
  }
  // What a causal filter pads before the width.
  [[nodiscard]] std::uint32_t causal_padding() const { return is_causal ? reach().width - 1 : 0; }

  bool operator==(const Layer&) const = default;
};

// Each layer comes after those whose outputs it takes, and the last value is the net's output.
class Graph {
 public:
  // Names the layer. Without inputs, it takes the value that was the last so far. Gives its output.
  ValueId append(Layer layer, std::vector<ValueId> inputs = {});
  // Removes layers of one input, whose users then take that input. The others keep their names.
  void bypass(const std::function<bool(const Layer&)>& is_unwanted);
  // Throws an InputError that names the layer and the shapes.
  void infer_types(Shape input);

  [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }
  [[nodiscard]] Shape shape_of(ValueId value) const { return value == 0 ? input_ : layers_.at(value - 1).output; }
  [[nodiscard]] Shape input() const { return shape_of(0); }
  [[nodiscard]] Shape output() const { return shape_of(layers_.size()); }
  // These four need no shapes.
  [[nodiscard]] std::size_t users_of(ValueId value) const;
  [[nodiscard]] DataType input_type() const;
  // Whether the last layer is a product at each position, whose output may be larger than that of others.
  [[nodiscard]] bool ends_in_logits() const;
  // False if the output has one position, whatever the input.
  [[nodiscard]] bool keeps_positions() const;
  // The layer whose tensors this one uses: itself, unless it is tied.
  [[nodiscard]] std::size_t owner_of_tensors(std::size_t layer) const;
  // Running statistics do not count.
  [[nodiscard]] std::uint64_t parameter_count() const;
  // For messages: "layer 4, conv2 (64c5z)"
  [[nodiscard]] std::string label(std::size_t layer) const;

 private:
  void infer_output(Layer& layer) const;
  void check_tie(std::size_t layer) const;

  Shape input_;
  std::vector<Layer> layers_;
};

// Ends a message about a layer that needs an image.
inline constexpr std::string_view kFlatDataHint =
    R"(; the samples are flat, so if they are images, give "data" their "shape", such as [1, 28, 28])";

}  // namespace burro::nn
