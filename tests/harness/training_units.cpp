#include "tests/harness/training_units.h"

#include <nlohmann/json.hpp>
#include <random>

#include "nn/parameters/state_layout.h"
#include "workunits/exact_json.h"
#include "workunits/train/checks/cross_checks.h"
#include "workunits/train/optimizer.h"

namespace burro::test {
namespace {

Samples random_samples(Shape shape, unsigned count, unsigned seed) {
  return {.shape = shape, .count = count, .floats = random_values(count * shape.size(), 0, 1, seed)};
}

void make_whole(Samples& samples, std::uint64_t choices) {
  for (float& value : samples.floats) value = std::floor(value * static_cast<float>(choices));
}

Split random_split(const TrainUnit& unit, unsigned count, unsigned seed, bool by_position) {
  const Shape input = unit.net.input();
  const Shape output = unit.net.output();
  const bool moves = unit.net.layers().front().type->traits.moves_pixels;
  Split split{.x = random_samples(input, count, seed)};
  if (unit.data_needs().takes_tokens) make_whole(split.x, unit.net.layers().front().tokens);
  if (unit.loss->traits.takes_labels) {
    const Shape map = moves ? input : output;
    split.y = random_samples(by_position ? Shape{1, map.height, map.width} : Shape{}, count, seed + 1);
    make_whole(*split.y, by_position ? output.channels : output.size());
    return split;
  }
  split.y = random_samples(moves ? Shape{output.channels, input.height, input.width} : output, count, seed + 1);
  return split;
}

ModelFile random_model(const nn::Graph& net) {
  ModelFile model;
  for (const nn::Layer& layer : net.layers()) {
    for (const nn::TensorSpec& spec : nn::tensors_of(layer)) {
      const unsigned size = static_cast<unsigned>(spec.size());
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

TrainUnit made_up_unit(Shape input, std::string_view netdef, unsigned samples, std::string_view loss) {
  return made_up_unit(input, nn::parse_netdef(netdef), samples, loss);
}

const nn::Loss* loss_named(std::string_view name) { return parse_loss({{"loss", name}}); }

TrainUnit made_up_unit(Shape input, nn::Graph net, unsigned samples, std::string_view loss) {
  TrainUnit unit{.net = std::move(net),
                 .loss = loss_named(loss == kByPosition ? "cross_entropy" : loss),
                 .optimizer = {.rate = 0.05F},
                 .initialization = nn::Initialization::kFile,
                 .batch = samples,
                 .seed = 0x123456789,
                 .shuffle = false};
  unit.net.infer_types(input);
  unit.start = random_model(unit.net);
  unit.data.train = random_split(unit, samples, 1, loss == kByPosition);
  check_output_suits_loss(unit);
  return unit;
}

void add_test_set(TrainUnit& unit, unsigned samples) {
  unit.data.test = random_split(unit, samples, 3, unit.data.labels_positions());
  if (!unit.data.train.y) unit.data.test->y.reset();
}

void store_as_bytes(Samples& samples) {
  for (const float value : samples.floats) samples.bytes.push_back(static_cast<std::uint8_t>(256 * value));
  samples.floats.clear();
  for (std::size_t i = 0; i < samples.levels.size(); ++i) samples.levels[i] = static_cast<float>(i) / 255;
}

nn::Optimizer optimizer_from(std::string_view json) { return parse_optimizer({{"optimizer", parse_exact_json(json)}}); }

nn::RateSchedule schedule_from(std::string_view json) { return parse_schedule({{"schedule", parse_exact_json(json)}}); }

TrainUnit unit_from(std::string_view json, const TemporaryFolder& folder) {
  return TrainUnit::parse(parse_exact_json(json), [&](const std::string& name) { return folder / name; });
}

}  // namespace burro::test
