#include "worker/train/state_layout.h"

#include <fmt/core.h>

#include <functional>
#include <numeric>

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro::train {
namespace {

std::uint64_t padded_size(const Layer& layer, std::size_t role) {
  if (!is_product(layer)) return nn::round_up(layer.input.channels, nn::kWidestVector);
  const nn::Convolution convolution = convolution_of(layer, 0);
  return std::uint64_t{role == kWeight ? convolution.taps() : 1} * convolution.weight_columns();
}

}  // namespace

uint size_of(const TensorSpec& spec) {
  return static_cast<uint>(std::accumulate(spec.shape.begin(), spec.shape.end(), std::uint64_t{1}, std::multiplies{}));
}

bool is_product(const Layer& layer) { return layer.type == LayerType::kDense || layer.type == LayerType::kConv; }

bool is_trained(const TrainUnit& unit, const Layer& layer) {
  return !tensors_of(layer).empty() && !unit.frozen.contains(layer.name);
}

nn::Convolution convolution_of(const Layer& layer, uint columns) {
  if (layer.type == LayerType::kDense) {
    return {.samples = columns,
            .channels = static_cast<uint>(layer.input.size()),
            .filters = layer.outputs,
            .has_bias = layer.has_bias};
  }
  return {.samples = columns,
          .channels = layer.input.channels,
          .height = layer.input.height,
          .width = layer.input.width,
          .filters = layer.outputs,
          .filter_height = layer.window.height,
          .filter_width = layer.window.width,
          .stride_y = layer.stride.height,
          .stride_x = layer.stride.width,
          .padding_y = layer.padding.height,
          .padding_x = layer.padding.width,
          .has_bias = layer.has_bias};
}

StateLayout::StateLayout(const TrainUnit& unit) : offsets(unit.net.size()) {
  std::uint64_t end = 0;
  const auto place_tensors = [&](bool of_trained_layers, std::size_t first_role, std::size_t last_role) {
    for (std::size_t i = 0; i < unit.net.size(); ++i) {
      if (is_trained(unit, unit.net[i]) != of_trained_layers) continue;
      for (std::size_t role = first_role; role <= last_role && role < tensors_of(unit.net[i]).size(); ++role) {
        offsets[i][role] = static_cast<uint>(end);
        end += padded_size(unit.net[i], role);
      }
    }
    return static_cast<uint>(end);
  };
  trained = place_tensors(true, kWeight, kBias);
  updated = place_tensors(true, kRunningMean, kRunningVariance);
  model_size = place_tensors(false, kWeight, kRunningVariance);

  const Optimizer& optimizer = unit.optimizer;
  const bool needs_momentum = optimizer.rule == Optimizer::Rule::kSgd || optimizer.rule == Optimizer::Rule::kRmsProp ||
                              optimizer.rule == Optimizer::Rule::kAdagrad;
  first_moments = static_cast<uint>(end);
  if (!needs_momentum || optimizer.momentum != 0) end += trained;
  second_moments = static_cast<uint>(end);
  if (optimizer.rule != Optimizer::Rule::kSgd) end += trained;
  size = static_cast<uint>(end);

  // A checkpoint also holds the model from the epoch's start, and the epochs' metrics.
  constexpr std::uint64_t kMostBytes = checkpoint::kMaxStateBytes / 16 * 15;
  if (const std::uint64_t bytes = (end + model_size) * sizeof(float); bytes > kMostBytes) {
    throw InputError{fmt::format("the net and its optimizer need checkpoints of {}, and the limit is {}",
                                 format_bytes(bytes), format_bytes(kMostBytes))};
  }
}

uint StateLayout::place_of(const Net& net, std::size_t layer, std::size_t role, uint element) const {
  if (role != kWeight || !is_product(net[layer])) return offsets[layer][role] + element;
  // From [filter][channel][y][x] to [y][x][channel][filter].
  const nn::Convolution convolution = convolution_of(net[layer], 0);
  const uint area = convolution.filter_height * convolution.filter_width;
  const uint within = element % convolution.taps();
  const uint tap = within % area * convolution.channels + within / area;
  return offsets[layer][role] + tap * convolution.weight_columns() + element / convolution.taps();
}

}  // namespace burro::train
