// The three nets that `burro bench` trains: batch 128, SGD with momentum, 12,800 random samples of 10 classes.
#pragma once

#include <array>
#include <string_view>

#include "kernels/nn/tuner.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

// One epoch on random bytes. With no classes, the target is the input.
TrainUnit random_unit(Shape input, nn::Graph net, std::uint32_t samples, std::uint32_t classes);

struct BenchmarkNet {
  std::string_view name;
  Shape input;
  std::string_view netdef;

  [[nodiscard]] TrainUnit unit() const;
  // One for each product that it computes.
  void add_product_cases(std::vector<nn::ProductCase>& cases) const;
};

inline constexpr std::uint32_t kBenchmarkBatch = 128;

inline constexpr std::array<BenchmarkNet, 3> kBenchmarkNets{{
    {"mlp", {784, 1, 1}, "1024n-relu-1024n-relu-10n"},
    {"lenet", {1, 28, 28}, "32c5z-relu-mp2-64c5z-relu-mp2-1024n-relu-10n"},
    {"vgg", {3, 32, 32}, "2*(64c3z-relu)-mp2-2*(128c3z-relu)-mp2-2*(256c3z-relu)-mp2-10n"},
}};

}  // namespace burro::train
