#include "tools/devices/benchmarks.h"

#include <nlohmann/json.hpp>

#include "kernels/nn/tuner.h"
#include "nn/layers/product.h"
#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/train/kernel_trials.h"
#include "worker/jobs/train/kind.h"

namespace burro {
namespace {

constexpr std::uint32_t kBatch = 128;

// A benchmark net trains by SGD with momentum, on 12,800 random samples of 10 classes.
struct BenchmarkNet {
  std::string name;
  Shape input;
  std::string_view netdef;

  [[nodiscard]] TrainUnit unit() const {
    constexpr std::uint32_t kEndless = 1'000'000;
    TrainUnit unit = train::random_unit(input, nn::parse_netdef(netdef), /*samples=*/12'800, /*classes=*/10);
    unit.optimizer = {.rate = 0.01F, .momentum = 0.9F};
    unit.batch = kBatch;
    unit.epochs = kEndless;
    return unit;
  }

  void add_product_cases(std::vector<nn::ProductCase>& cases) const {
    nn::Graph net = nn::parse_netdef(netdef);
    net.infer_types({input});
    for (const nn::Layer& layer : net.layers()) {
      const auto* type = dynamic_cast<const nn::ProductLayer*>(layer.type);
      if (type == nullptr) continue;
      const std::string title = name + " " + layer.name;
      const nn::Convolution convolution = type->convolution(layer, kBatch);
      cases.push_back({title + " forward", convolution, nn::kForward});
      cases.push_back({title + " weights", convolution, nn::kWeightGradient});
      if (&layer != &net.layers().front()) cases.push_back({title + " backward", convolution, nn::kInputGradient});
    }
  }
};

std::vector<BenchmarkNet> benchmark_nets() {
  return {{"mlp", {784, 1, 1}, "1024n-relu-1024n-relu-10n"},
          {"lenet", {1, 28, 28}, "32c5z-relu-mp2-64c5z-relu-mp2-1024n-relu-10n"},
          {"vgg", {3, 32, 32}, "2*(64c3z-relu)-mp2-2*(128c3z-relu)-mp2-2*(256c3z-relu)-mp2-10n"}};
}

}  // namespace

std::vector<Benchmark> benchmarks() {
  std::vector<Benchmark> all;
  // The delay segments are as long as a real BOINC unit's, and the converge segments as those of a unit of 2^46 starts.
  for (const auto& [goal, count] : {std::pair{"delay", "3 * 2^30 * 65536"}, {"converge", "2^38 * 65536"}}) {
    const Json unit{{"goal", goal}, {"start", "2369758462291540158831"}, {"count", count}, {"segments", 65536}};
    all.push_back({goal, [unit] { return collatz::kind().parse(unit, {}); }});
  }
  for (const BenchmarkNet& net : benchmark_nets()) {
    all.push_back({net.name, [net] { return train::unit_of(net.unit()); }, kBatch});
  }
  return all;
}

void tune_for(const Target& target, const std::vector<std::string>& names) {
  std::vector<nn::ProductCase> cases;
  for (const std::string& name : names) {
    if (name == kGemmName) cases.push_back(nn::square_case(target.device.value()));
    for (const BenchmarkNet& net : benchmark_nets()) {
      if (net.name == name) net.add_product_cases(cases);
    }
  }
  if (!cases.empty()) nn::tune(target, cases);
}

}  // namespace burro
