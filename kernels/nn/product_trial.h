// One product on made-up values, in buffers of its own: to check a tiling against the twin, or to time it.
#pragma once

#include <vector>

#include "kernels/nn/convolution.h"
#include "kernels/nn/engine.h"

namespace burro::nn {

class ProductTrial {
 public:
  // The engine must have its status already.
  ProductTrial(Engine& engine, const Convolution& convolution, uint direction);

  [[nodiscard]] const Op& op() const { return op_; }

  // The bits of C, as a launcher of that op makes them.
  [[nodiscard]] std::vector<uint> result(const Launcher& product) const;

 private:
  BufferId filled(uint count);

  Engine& engine_;
  Product product_;
  ProductBuffers buffers_{};
  Op op_;
};

std::vector<uint> twin_result(const Convolution& convolution, uint direction);

// Small and awkward: it has padding, a stride and a bias, its sums are cut, and it fills no tile evenly.
Convolution known_convolution(uint samples);

}  // namespace burro::nn
