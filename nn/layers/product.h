// What dense layers and convolutions share: each is three matrix products.
#pragma once

#include "kernels/nn/convolution.h"
#include "nn/graph/layer_type.h"

namespace burro::nn {

class ProductLayer : public LayerType {
 public:
  explicit ProductLayer(LayerTraits own_traits);

  [[nodiscard]] virtual Convolution convolution(const Layer& layer, uint columns) const = 0;

  [[nodiscard]] std::vector<LayerOption> options() const override;
  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const final;
  BufferId forward(PassBuilder& pass, Node& node) const final;
  std::vector<BufferId> backward(PassBuilder& pass, const Node& node, const Backward& from) const final;
};

}  // namespace burro::nn
