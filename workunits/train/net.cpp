#include "workunits/train/net.h"

#include <fmt/core.h>

#include "support/errors.h"
#include "workunits/train/layer_text.h"
#include "workunits/train/limits.h"

namespace burro {
namespace {

// Of the layers that move a window over their input.
bool window_fits(const Layer& layer) {
  return layer.input.height + 2 * layer.padding.height >= layer.window.height &&
         layer.input.width + 2 * layer.padding.width >= layer.window.width;
}

Shape positions_of_window(const Layer& layer, std::uint32_t channels) {
  return {channels, (layer.input.height + 2 * layer.padding.height - layer.window.height) / layer.stride.height + 1,
          (layer.input.width + 2 * layer.padding.width - layer.window.width) / layer.stride.width + 1};
}

Shape output_of(const Layer& layer) {
  switch (layer.type) {
    case LayerType::kDense:
      return {layer.outputs, 1, 1};
    case LayerType::kConv:
      return positions_of_window(layer, layer.outputs);
    case LayerType::kMaxPool:
    case LayerType::kAveragePool:
    case LayerType::kGlobalMaxPool:
    case LayerType::kGlobalAveragePool:
      return positions_of_window(layer, layer.input.channels);
    case LayerType::kCrop:
      return {layer.input.channels, layer.window.height, layer.window.width};
    case LayerType::kSpectrum: {
      Shape output = layer.input;
      (output.pixels() == 1 ? output.channels : output.width) = signal_length(layer.input) / 2 + 1;
      return output;
    }
    default:
      return layer.input;
  }
}

// In double, since the product can pass 2^64. It is exact up to far beyond the limit.
double count_parameters(const Layer& layer) {
  double total = 0;
  for (const TensorSpec& tensor : tensors_of(layer)) {
    double count = 1;
    for (const std::uint64_t length : tensor.shape) count *= static_cast<double>(length);
    total += count;
  }
  return total;
}

std::string misfit(const Layer& layer, Shape sample) {
  const Shape& input = layer.input;
  const auto least = [](std::uint32_t window, std::uint32_t padding) {
    return window > 2 * padding ? window - 2 * padding : 1;
  };
  return fmt::format("needs an input of at least {0}x{1}x{2}, but gets {0}x{3}x{4}{5}", input.channels,
                     least(layer.window.height, layer.padding.height), least(layer.window.width, layer.padding.width),
                     input.height, input.width, sample.pixels() == 1 ? kFlatDataHint : "");
}

void require_signals(const Net& net, std::size_t index, bool follows_parameters) {
  const std::string label = layer_label(net, index);
  if (follows_parameters) throw InputError{label + ", is an input layer: it must come before every layer that learns"};
  const Shape& input = net[index].input;
  if (input.width > 1 && input.width < 16 && input.height > 4 * input.width) {
    throw InputError{
        fmt::format("{}, transforms along the width, and {} looks as if time runs along the height; save the array as "
                    "(samples, sensors, time)",
                    label, input.text())};
  }
  if (signal_length(input) < 2 || signal_length(input) > kMaxSignal) {
    throw InputError{fmt::format("{}, needs signals of 2 to {} values, along the width, but gets {}", label, kMaxSignal,
                                 input.text())};
  }
}

}  // namespace

void fit_shapes(Net& net, Shape input) {
  double parameters = 0;
  for (std::size_t i = 0; i < net.size(); ++i) {
    Layer& layer = net[i];
    const auto refuse = [&](const std::string& cause) { throw InputError{layer_label(net, i) + ", " + cause}; };
    const auto refuse_output = [&](std::string_view cause, std::uint64_t limit) {
      refuse(fmt::format("turns {} into {}; {} {}", layer.input.text(), layer.output.text(), cause, limit));
    };
    layer.input = i == 0 ? input : net[i - 1].output;
    if (layer.type == LayerType::kGlobalMaxPool || layer.type == LayerType::kGlobalAveragePool) {
      layer.window = {layer.input.height, layer.input.width};
    }
    if (!window_fits(layer)) refuse(misfit(layer, input));
    if (layer.type == LayerType::kSpectrum) require_signals(net, i, parameters > 0);
    layer.output = output_of(layer);
    if (layer.output.height > kMaxSide || layer.output.width > kMaxSide) refuse_output("a side is at most", kMaxSide);
    if (layer.output.size() > kMaxSampleSize) refuse_output("the values of a sample are at most", kMaxSampleSize);
    parameters += count_parameters(layer);
    if (parameters > kMaxParameters) {
      refuse_output(fmt::format("that makes {:.0f} parameters, and the limit is", parameters), kMaxParameters);
    }
  }
}

std::vector<TensorSpec> tensors_of(const Layer& layer) {
  std::vector<TensorSpec> tensors;
  const auto add = [&](const char* part, std::vector<std::uint64_t> shape) {
    tensors.push_back({layer.name + "." + part, std::move(shape)});
  };
  const std::uint64_t channels = layer.input.channels;
  switch (layer.type) {
    case LayerType::kDense:
      add("weight", {layer.outputs, layer.input.size()});
      if (layer.has_bias) add("bias", {layer.outputs});
      break;
    case LayerType::kConv:
      add("weight", {layer.outputs, channels, layer.window.height, layer.window.width});
      if (layer.has_bias) add("bias", {layer.outputs});
      break;
    case LayerType::kPrelu:
      add("weight", {channels});
      break;
    case LayerType::kBatchNorm:
      for (const char* part : {"weight", "bias", "running_mean", "running_var"}) add(part, {channels});
      break;
    default:
      break;
  }
  return tensors;
}

}  // namespace burro
