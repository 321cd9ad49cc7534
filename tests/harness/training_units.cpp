#include "tests/harness/training_units.h"

#include <nlohmann/json.hpp>
#include <random>

#include "worker/train/state_layout.h"
#include "workunits/exact_json.h"
#include "workunits/train/cross_checks.h"

namespace burro::test {
namespace {

Samples random_samples(Shape shape, unsigned count, unsigned seed) {
  return {.shape = shape, .count = count, .floats = random_values(count * shape.size(), 0, 1, seed)};
}

Split random_split(const TrainUnit& unit, unsigned count, unsigned seed) {
  const Shape input = unit.net.front().input;
  const Shape output = unit.net.back().output;
  Split split{.x = random_samples(input, count, seed)};
  if (unit.loss == Loss::kCrossEntropy) {
    split.y = random_samples({}, count, seed + 1);
    for (float& label : split.y->floats) label = std::floor(label * static_cast<float>(output.size()));
    return split;
  }
  const LayerType first = unit.net.front().type;
  const bool moves = first == LayerType::kShift || first == LayerType::kCrop || first == LayerType::kFlip;
  split.y = random_samples(moves ? Shape{output.channels, input.height, input.width} : output, count, seed + 1);
  return split;
}

ModelFile random_model(const Net& net) {
  ModelFile model;
  for (const Layer& layer : net) {
    for (const TensorSpec& spec : tensors_of(layer)) {
      const unsigned size = train::size_of(spec);
      const float most =
          spec.shape.size() == 1 ? 1 : 2 / std::sqrt(static_cast<float>(size) / static_cast<float>(spec.shape.front()));
      const float least = spec.name.ends_with("running_var") ? 0.1F : -most;
      model.tensors[spec.name] = {spec.shape,
                                  random_values(size, least, most, static_cast<unsigned>(model.tensors.size()) + 5)};
    }
  }
  return model;
}

}  // namespace

std::vector<float> random_values(std::size_t count, float least, float most, unsigned seed) {
  std::mt19937 random{seed};
  std::vector<float> values(count);
  for (float& value : values) value = least + (most - least) * (static_cast<float>(random() >> 8) * 0x1p-24F);
  return values;
}

TrainUnit made_up_unit(Shape input, std::string_view netdef, unsigned samples, Loss loss) {
  TrainUnit unit{.net = parse_netdef(netdef),
                 .loss = loss,
                 .optimizer = {.rate = 0.05F},
                 .initialization = Initialization::kFile,
                 .batch = samples,
                 .seed = 0x123456789,
                 .shuffle = false};
  fit_shapes(unit.net, input);
  unit.start = random_model(unit.net);
  unit.data.train = random_split(unit, samples, 1);
  check_output_suits_loss(unit);
  return unit;
}

void add_test_set(TrainUnit& unit, unsigned samples) {
  unit.data.test = random_split(unit, samples, 3);
  if (!unit.data.train.y) unit.data.test->y.reset();
}

void store_as_bytes(Samples& samples) {
  for (const float value : samples.floats) samples.bytes.push_back(static_cast<std::uint8_t>(256 * value));
  samples.floats.clear();
  for (std::size_t i = 0; i < samples.levels.size(); ++i) samples.levels[i] = static_cast<float>(i) / 255;
}

Optimizer optimizer_from(std::string_view json) { return Optimizer::parse({{"optimizer", parse_exact_json(json)}}); }

Schedule schedule_from(std::string_view json) { return Schedule::parse({{"schedule", parse_exact_json(json)}}); }

TrainUnit unit_from(std::string_view json, const TemporaryFolder& folder) {
  return TrainUnit::parse(parse_exact_json(json), [&](const std::string& name) { return folder / name; });
}

}  // namespace burro::test
