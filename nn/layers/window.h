// What the layers share that slide a window over their input.
#pragma once

#include "nn/graph/layer_type.h"

namespace burro::nn {

inline Shape positions_of_window(const Layer& layer, std::uint32_t channels) {
  const std::uint32_t padded_width = layer.input.width + 2 * layer.padding.width + layer.causal_padding();
  return {channels, (layer.input.height + 2 * layer.padding.height - layer.reach().height) / layer.stride.height + 1,
          (padded_width - layer.reach().width) / layer.stride.width + 1};
}

// So many filters of the layer's window, over `input`. It leaves out groups and causal padding.
inline Convolution convolution_of(const Layer& layer, uint columns, const Shape& input, uint filters) {
  return {.samples = columns,
          .channels = input.channels,
          .height = input.height,
          .width = input.width,
          .filters = filters,
          .filter_height = layer.window.height,
          .filter_width = layer.window.width,
          .stride_y = layer.stride.height,
          .stride_x = layer.stride.width,
          .padding_y = layer.padding.height,
          .padding_x = layer.padding.width,
          .has_bias = layer.has_bias,
          .dilation_y = layer.dilation.height,
          .dilation_x = layer.dilation.width};
}

inline bool is_padded(const Layer& layer) { return layer.padding != Extent{0, 0}; }

inline void read_stride(Scanner& scanner, Layer& layer) {
  scanner.expect('=');
  layer.stride = scanner.extent("stride", 1, kMaxWindow);
}

// For a layer whose windows lie side by side, unless it says otherwise.
inline LayerOption tiling_stride_option() {
  return {"stride", read_stride,
          [](const Layer& layer) { return layer.stride != layer.window ? "stride=" + extent_text(layer.stride) : ""; }};
}

inline LayerOption half_pad_option() {
  return {"pad",
          [](Scanner& scanner, Layer& layer) {
            scanner.expect('=');
            layer.padding = scanner.extent("pad", 0, kMaxWindow);
            if (2 * layer.padding.height > layer.window.height || 2 * layer.padding.width > layer.window.width)
              throw InputError{fmt::format("pad must be at most half of the {}'s size",
                                           layer.type->traits.has_outputs ? "filter" : "pool")};
          },
          [](const Layer& layer) { return is_padded(layer) ? "pad=" + extent_text(layer.padding) : ""; }};
}

// In Python: "(3, 3), stride=(1, 1)"
inline std::string torch_window(const Layer& layer) {
  return fmt::format("({}, {}), stride=({}, {})", layer.window.height, layer.window.width, layer.stride.height,
                     layer.stride.width);
}

}  // namespace burro::nn
