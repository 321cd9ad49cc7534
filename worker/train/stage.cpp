#include "worker/train/stage.h"

#include "worker/train/layer_ops.h"
#include "worker/train/spectrum_ops.h"

namespace burro::train {
namespace {

Layer pool_over(Layer layer, Shape input, Extent window) {
  layer.type = layer.type == LayerType::kGlobalMaxPool ? LayerType::kMaxPool : LayerType::kAveragePool;
  layer.window = layer.stride = window;
  layer.input = input;
  layer.output = {input.channels, input.height / window.height, input.width / window.width};
  return layer;
}

}  // namespace

std::vector<Stage> stages_of(const Net& net) {
  std::vector<Stage> stages;
  for (std::size_t i = 0; i < net.size(); ++i) {
    const Layer& layer = net[i];
    const bool is_rectifier = layer.type == LayerType::kRelu || layer.type == LayerType::kLeakyRelu;
    if (is_rectifier && i > 0 && (is_product(net[i - 1]) || net[i - 1].type == LayerType::kBatchNorm)) {
      stages.back().slope = rectifier_slope(layer);
    } else if (layer.type == LayerType::kGlobalMaxPool || layer.type == LayerType::kGlobalAveragePool) {
      stages.push_back({pool_over(layer, layer.input, {1, layer.input.width}), i});
      stages.back().layer.name += " across";
      stages.push_back({pool_over(layer, stages.back().layer.output, {layer.input.height, 1}), i});
    } else {
      stages.push_back({layer, i});
    }
  }
  return stages;
}

StageOps ops_of(LayerType type) {
  switch (type) {
    case LayerType::kDense:
    case LayerType::kConv:
      return {product_forward, product_backward, true};
    case LayerType::kMaxPool:
    case LayerType::kAveragePool:
      return {pool_forward, pool_backward, type == LayerType::kMaxPool};
    case LayerType::kBatchNorm:
      return {norm_forward, norm_backward, true};
    case LayerType::kDropout:
    case LayerType::kNoise:
      return {noise_forward, noise_backward};
    case LayerType::kShift:
    case LayerType::kCrop:
    case LayerType::kFlip:
      return {move_forward, move_backward};
    case LayerType::kSpectrum:
      return {spectrum_forward, nullptr};
    default:
      return {activation_forward, activation_backward};
  }
}

BufferId gate(PassWriter& pass, const Stage& stage, BufferId gradient) {
  Stage rectifier = stage;
  rectifier.layer = {
      .type = LayerType::kLeakyRelu, .amount = stage.slope, .input = stage.layer.output, .output = stage.layer.output};
  return activation_backward(pass, rectifier, {.gradient = gradient});
}

}  // namespace burro::train
