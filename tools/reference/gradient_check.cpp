#include "tools/reference/gradient_check.h"

#include <cmath>

#include "nn/graph/layer_type.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"
#include "tools/reference/observed_pass.h"

namespace burro::reference {
namespace {

struct RelativeError {
  double of_differences = 0;  // sums of squares
  double of_exact = 0;

  void add(std::span<const double> found, std::span<const double> exact) {
    for (std::size_t i = 0; i < std::min(found.size(), exact.size()); ++i) {
      of_differences += (found[i] - exact[i]) * (found[i] - exact[i]);
      of_exact += exact[i] * exact[i];
    }
  }

  // In two digits, and null where there is nothing to compare.
  [[nodiscard]] Json json() const {
    if (!std::isfinite(of_differences)) return "not finite";
    return of_exact == 0 ? Json{} : Json::parse(fmt::format("{:.1e}", std::sqrt(of_differences / of_exact)));
  }
};

// The values from which a layer's own are made: its windows, or its scores.
double inner_values_of(const nn::Layer& layer) {
  const auto positions = static_cast<double>(layer.output.pixels());
  if (layer.type->traits.stem == "attn") return positions * (positions * layer.groups + 3.0 * layer.input.channels);
  const double taps = layer.type->traits.stem == "fftconv" ? 1 : layer.window.height * layer.window.width;
  return static_cast<double>(layer.output.size() + layer.input.size()) + positions * layer.input.channels * taps / 4;
}

// The batch goes through in parts, unless a batch norm needs all of it.
std::size_t samples_at_once(const TrainUnit& unit, const Mode& mode, std::size_t samples) {
  constexpr double kBytesOfAnInnerValue = 160;
  constexpr double kEnoughBytes = 1 << 30;
  double kept = 0;
  double inner = 0;
  bool needs_all = false;
  for (const nn::Layer& layer : unit.net.layers()) {
    kept += static_cast<double>(sizeof(double) * layer.output.size());
    inner = std::max(inner, kBytesOfAnInnerValue * inner_values_of(layer));
    needs_all = needs_all || mixes_samples(layer, mode);
  }
  // A norm and the loss work on the whole part, and other layers on a sample for each core.
  kept += kBytesOfAnInnerValue * static_cast<double>(unit.net.output().size());
  const double for_tensors = 6.0 * sizeof(double) * static_cast<double>(unit.net.parameter_count());
  const auto free = static_cast<double>(system::allocatable_memory());
  const auto bytes_for = [&](std::size_t count) {
    const auto at_once = static_cast<double>(count);
    return for_tensors + kept * at_once * (needs_all ? 3 : 1) +
           inner * std::min<double>(at_once, system::usable_cores());
  };
  std::size_t count = samples;
  while (!needs_all && count > 1 && (bytes_for(count) > free || kept * static_cast<double>(count) > kEnoughBytes))
    count /= 2;
  if (bytes_for(count) <= free) return count;
  throw MachineError{fmt::format(R"(the passes in double need about {}, and only {} is free; a smaller {} needs less)",
                                 format_bytes(static_cast<std::uint64_t>(bytes_for(count))),
                                 format_bytes(system::allocatable_memory()), needs_all ? R"("batch")" : "sample")};
}

}  // namespace

Explanation check_gradients(const train::TrainingSetup& setup, const Target& target) {
  const TrainUnit& unit = setup.unit;
  Mode mode{.frozen = unit.frozen, .seed = unit.seed};
  const std::size_t samples = setup.batches.pass(0).live;
  const std::size_t step = samples_at_once(unit, mode, samples);
  const ObservedPass found = observe_first_pass(setup, target);
  nn::LossOptions options = unit.loss_options;
  if (options.is_balanced) options.weights = setup.statistics.class_weights;
  const double whole_weight = weight_of(found.targets, options);

  std::map<std::string, RelativeError> of_outputs;
  Tensors gradients;
  double loss = 0;
  for (; mode.first_sample < samples; mode.first_sample += step) {
    if (step < samples) log::info("In double: sample {} of {}", mode.first_sample + 1, samples);
    const std::vector<Batch> values =
        forward(unit.net, found.tensors, found.inputs.slice(mode.first_sample, step), mode);
    for (std::size_t value = 1; const nn::Layer& layer : unit.net.layers()) {
      const auto output = found.outputs.find(layer.name);
      if (output != found.outputs.end() && mode.first_sample < output->second.samples())
        of_outputs[layer.name].add(output->second.slice(mode.first_sample, step).values, values[value].values);
      ++value;
    }
    const Batch targets = found.targets.slice(mode.first_sample, step);
    const double weight = weight_of(targets, options);
    if (weight == 0) continue;
    const double share = weight / whole_weight;
    const Array outputs{values.back().values};
    const Array mean = mean_loss(unit.loss->traits.name, outputs, targets, options);
    loss += share * mean.values().front();
    mean.backward({share});
    backward(unit.net, found.tensors, values, outputs.gradient(), mode, gradients);
  }

  RelativeError of_all;
  Section layers{"errors", {"name", "layer", "output_error", "gradient_error"}};
  for (const nn::Layer& layer : unit.net.layers()) {
    RelativeError own;
    for (const nn::Parameter& parameter : setup.layout.of_layer(layers.rows.size())) {
      if (parameter.role != nn::Parameter::Role::kTrained) continue;
      for (RelativeError* error : {&own, &of_all})
        error->add(found.gradients.at(parameter.name), gradients[parameter.name]);
    }
    layers.rows.push_back({layer.name, nn::layer_text(layer), of_outputs[layer.name].json(), own.json()});
  }
  return {{facts("first_batch", {{"arithmetic", static_cast<int>(unit.arithmetic)},
                                 {"samples", samples},
                                 {"loss_in_double", loss},
                                 {"gradient_error", of_all.json()}}),
           layers}};
}

}  // namespace burro::reference
