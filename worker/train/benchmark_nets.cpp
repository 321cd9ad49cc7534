#include "worker/train/benchmark_nets.h"

#include <random>

#include "nn/layers/product.h"

namespace burro::train {

TrainUnit random_unit(Shape input, nn::Graph net, std::uint32_t samples, std::uint32_t classes) {
  TrainUnit unit{.net = std::move(net)};
  unit.net.infer_types({input});
  std::mt19937 random;
  Samples& x = unit.data.train.x = {.shape = input, .count = samples};
  x.bytes.resize(samples * input.size());
  for (std::uint8_t& byte : x.bytes) byte = static_cast<std::uint8_t>(random());
  for (std::size_t i = 0; i < x.levels.size(); ++i) x.levels[i] = static_cast<float>(i) / 255;
  if (classes == 0) return unit;
  Samples& y = unit.data.train.y.emplace(Samples{.count = samples});
  for (std::uint32_t i = 0; i < samples; ++i) y.floats.push_back(static_cast<float>(random() % classes));
  unit.data.classes = classes;
  return unit;
}

TrainUnit BenchmarkNet::unit() const {
  constexpr std::uint32_t kEndless = 1'000'000;
  TrainUnit unit = random_unit(input, nn::parse_netdef(netdef), /*samples=*/12'800, /*classes=*/10);
  unit.optimizer = {.rate = 0.01F, .momentum = 0.9F};
  unit.batch = kBenchmarkBatch;
  unit.epochs = kEndless;
  return unit;
}

void BenchmarkNet::add_product_cases(std::vector<nn::ProductCase>& cases) const {
  nn::Graph net = nn::parse_netdef(netdef);
  net.infer_types({input});
  for (const nn::Layer& layer : net.layers()) {
    const auto* type = dynamic_cast<const nn::ProductLayer*>(layer.type);
    if (type == nullptr) continue;
    const std::string title = std::string{name} + " " + layer.name;
    const nn::Convolution convolution = type->convolution(layer, kBenchmarkBatch);
    cases.push_back({title + " forward", convolution, nn::kForward});
    cases.push_back({title + " weights", convolution, nn::kWeightGradient});
    if (&layer != &net.layers().front()) cases.push_back({title + " backward", convolution, nn::kInputGradient});
  }
}

}  // namespace burro::train
