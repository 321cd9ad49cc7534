#include "tools/devices/benchmarks.h"

#include <nlohmann/json.hpp>

#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/train/kind.h"
#include "worker/jobs/train/loop/kernel_trials.h"
#include "workunits/train/optimizer.h"

namespace burro {
namespace {

// A classifier trains by SGD with momentum, on 10 classes, and a language model by AdamW. Each has 12,800 random
// samples.
struct BenchmarkNet {
  std::string name;
  Shape input;
  std::string netdef;
  bool is_large = false;
  std::uint32_t batch = 128;

  [[nodiscard]] TrainUnit unit(nn::Arithmetic arithmetic) const {
    constexpr std::uint32_t kEndless = 1'000'000;
    nn::Graph net = nn::parse_netdef(netdef);
    const bool is_of_text = net.input_type() == nn::DataType::kToken;
    TrainUnit unit = train::random_unit(input, std::move(net), /*samples=*/12'800, /*classes=*/is_of_text ? 256 : 10);
    unit.optimizer =
        is_of_text ? parse_optimizer({{"optimizer", "adamw"}}) : nn::Optimizer{.rate = 0.01F, .momentum = 0.9F};
    unit.arithmetic = arithmetic;
    unit.batch = batch;
    unit.epochs = kEndless;
    return unit;
  }

  void add_product_cases(std::vector<nn::ProductCase>& cases, nn::Arithmetic arithmetic) const {
    nn::Graph net = nn::parse_netdef(netdef);
    net.infer_types(input);
    const std::vector<nn::ElementType> types = nn::operand_types(net, arithmetic);
    for (std::size_t i = 0; i < types.size(); ++i) {
      const nn::Layer& layer = net.layers()[i];
      for (nn::Convolution& convolution : layer.type->products(layer, batch)) {
        convolution.operands = types[i];
        const auto is_same = [&](const nn::ProductCase& known) { return known.convolution == convolution; };
        if (std::ranges::any_of(cases, is_same)) continue;
        const std::string title = name + " " + layer.name;
        cases.push_back({title + " forward", convolution, nn::kForward});
        cases.push_back({title + " weights", convolution, nn::kWeightGradient});
        if (layer.inputs.front() != 0) cases.push_back({title + " backward", convolution, nn::kInputGradient});
      }
    }
  }
};

// ResNet-18, in its usual form for small images.
std::string resnet_netdef() {
  constexpr std::string_view kBlock = "-res({0}c3z{{nobias}}-bn-relu-{0}c3z{{nobias}}-bn)-relu";
  constexpr std::string_view kFirstBlock =
      "-add({0}c3z{{nobias,stride=2}}-bn-relu-{0}c3z{{nobias}}-bn|{0}c1{{nobias,stride=2}}-bn)-relu";
  std::string netdef = "64c3z{nobias}-bn-relu" + fmt::format(kBlock, 64) + fmt::format(kBlock, 64);
  for (const int width : {128, 256, 512}) netdef += fmt::format(kFirstBlock, width) + fmt::format(kBlock, width);
  return netdef + "-gap-10n";
}

std::vector<BenchmarkNet> benchmark_nets() {
  return {{"mlp", {784, 1, 1}, "1024n-relu-1024n-relu-10n"},
          {"lenet", {1, 28, 28}, "32c5z-relu-mp2-64c5z-relu-mp2-1024n-relu-10n"},
          {"vgg", {3, 32, 32}, "2*(64c3z-relu)-mp2-2*(128c3z-relu)-mp2-2*(256c3z-relu)-mp2-10n"},
          {"resnet", {3, 32, 32}, resnet_netdef(), /*is_large=*/true},
          {"gpt",
           {1, 1, 256},
           "embed384-pos-6*(res(ln-attn6{causal})-res(ln-1536c1-gelu-384c1))-ln-256c1",
           /*is_large=*/true,
           /*batch=*/64}};
}

}  // namespace

std::vector<Benchmark> benchmarks(nn::Arithmetic arithmetic) {
  using std::literals::operator""sv;
  std::vector<Benchmark> all;
  // The delay segments are as long as a real BOINC unit's, and the others as those of a unit of 2^50 starts.
  for (const auto& [goal, count] : {std::pair{"delay", "3 * 2^30 * 65536"}, {"converge", "2^56"}, {"glide", "2^56"}}) {
    const Json unit{{"goal", goal},
                    {"start", "2369758462291540158831"},
                    {"count", count},
                    {"segments", goal == "delay"sv ? 65536 : 16384}};
    all.push_back({goal, [unit] { return collatz::kind().parse(unit, {}); }});
  }
  // A part of middling cost, which the fastest GPU takes some minutes over.
  const Json part{{"goal", "verify"}, {"start", "2^71"}, {"count", "2^71"},
                  {"part", 6000},     {"parts", 16384},  {"min_glide", 1200}};
  all.push_back({"verify", [part] { return collatz::kind().parse(part, {}); }});
  for (const BenchmarkNet& net : benchmark_nets()) {
    all.push_back(
        {net.name, [net, arithmetic] { return train::unit_of(net.unit(arithmetic)); }, static_cast<double>(net.batch),
         net.is_large,
         [net, arithmetic](std::vector<nn::ProductCase>& cases) { net.add_product_cases(cases, arithmetic); }});
  }
  return all;
}

}  // namespace burro
