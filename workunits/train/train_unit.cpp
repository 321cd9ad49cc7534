#include "workunits/train/train_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/errors.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/train/cross_checks.h"
#include "workunits/train/limits.h"
#include "workunits/train/optimizer.h"

namespace burro {
namespace {

std::vector<std::string_view> initialization_names() { return {"pytorch", "xavier", "he"}; }

// Names the key in any InputError from `action`.
template <typename Action>
auto within(std::string_view key, const Action& action) try {
  return action();
} catch (const InputError& error) {
  throw InputError{fmt::format("\"{}\": {}", key, error.what())};
}

nn::Arithmetic parse_arithmetic(const Json& object) {
  const BigInt arithmetic = whole_number_field(object, "arithmetic").value_or(1);
  if (arithmetic > 1) throw InputError{R"(this version of Burro only knows "arithmetic": 1; upgrade to run this unit)"};
  if (arithmetic < 1) throw InputError{R"("arithmetic" must be 1)"};
  return nn::Arithmetic::kFloat32;
}

nn::Graph parse_net(const Json& object) {
  const std::optional<std::string> netdef = text_field(object, "net");
  if (!netdef) throw InputError{R"("net" is missing; "100n-relu-10n" is a small one)"};
  return within("net", [&] { return nn::parse_netdef(*netdef); });
}

std::set<std::string> parse_frozen(const Json& object, const nn::Graph& net) {
  const Json* value = find_field(object, "freeze");
  if (value == nullptr) return {};
  std::vector<std::string_view> names;
  for (const nn::Layer& layer : net.layers()) {
    if (!nn::tensors_of(layer).empty()) names.emplace_back(layer.name);
  }
  std::set<std::string> frozen;
  for (const Json& entry : value->is_array() ? *value : Json::array({*value})) {
    if (!entry.is_string()) throw InputError{R"(expected names of layers, as in ["conv1", "bn1"])"};
    const std::string name = lower_case(trimmed(entry.get<std::string>()));
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      throw InputError{fmt::format("the net has no layer {} with tensors{}", excerpt(name),
                                   names.empty() ? "" : "; " + suggestion(name, names))};
    }
    frozen.insert(name);
  }
  return frozen;
}

void parse_length(const Json& object, TrainUnit& unit) {
  const std::optional<std::uint64_t> epochs = count_field(object, "epochs", 1, kMaxEpochs);
  const std::optional<std::uint64_t> steps = count_field(object, "steps", 1, kMaxSteps);
  if (epochs && steps) throw InputError{R"(give "epochs" or "steps", not both)"};
  if (epochs) unit.epochs = static_cast<std::uint32_t>(*epochs);
  if (steps) unit.steps = static_cast<std::uint32_t>(*steps);
}

// The limits on epochs and on steps both hold, whichever of the two the unit gives.
std::uint32_t checked_epochs(const TrainUnit& unit) {
  const std::uint64_t steps = unit.total_steps();
  const std::uint64_t epochs = (steps - 1) / unit.steps_per_epoch() + 1;
  if (steps > kMaxSteps) {
    throw InputError{fmt::format(R"({} epochs take {} steps, and the limit is {}; lower "epochs" or raise "batch")",
                                 epochs, steps, kMaxSteps)};
  }
  if (epochs > kMaxEpochs) {
    throw InputError{
        fmt::format(R"({} steps take {} epochs, and the limit is {}; lower "steps")", steps, epochs, kMaxEpochs)};
  }
  return static_cast<std::uint32_t>(epochs);
}

nn::Initialization initialization_called(const std::string& text) {
  const std::vector<std::string_view> names = initialization_names();
  static_assert(static_cast<int>(nn::Initialization::kFile) == 3, "any other text is a file");
  return static_cast<nn::Initialization>(std::find(names.begin(), names.end(), lower_case(trimmed(text))) -
                                         names.begin());
}

ModelFile read_start(const std::string& name, const Locate& locate) try {
  return read_safetensors(locate(name));
} catch (const InputError& error) {
  const bool may_be_a_typo = name.find_first_of("./") == std::string::npos;
  throw InputError{
      fmt::format(R"("init": {}{})", error.what(),
                  may_be_a_typo ? "; if no file is meant, " + suggestion(name, initialization_names()) : "")};
}

Shape shape_of_stored_targets(const DataSet& data) { return data.train.y ? data.train.y->shape : data.train.x.shape; }

}  // namespace

const nn::Loss* parse_loss(const Json& object) {
  const std::optional<std::string> text = text_field(object, "loss");
  if (!text) return nn::losses().front();
  const std::string typed = lower_case(trimmed(*text));
  std::string letters = typed;
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  std::vector<std::string_view> names;
  for (const nn::Loss* loss : nn::losses()) {
    if (!letters.empty() && letters == loss->traits.alias) return loss;
    names.push_back(loss->traits.name);
  }
  return nn::losses()[choice_among("loss", typed, names)];
}

TrainUnit TrainUnit::parse(const Json& object, const Locate& locate, const DataLoader& load) {
  TrainUnit unit{.arithmetic = parse_arithmetic(object)};  // This comes first, as a newer unit may have newer keys.
  require_known_keys(object, {"kind", "data", "net", "loss", "optimizer", "schedule", "init", "freeze", "batch",
                              "epochs", "steps", "seed", "shuffle", "arithmetic"});
  unit.net = parse_net(object);
  unit.loss = parse_loss(object);
  unit.optimizer = parse_optimizer(object);
  unit.schedule = parse_schedule(object);
  unit.frozen = within("freeze", [&] { return parse_frozen(object, unit.net); });
  unit.batch = static_cast<std::uint32_t>(count_field(object, "batch", 1, kMaxBatch).value_or(unit.batch));
  parse_length(object, unit);
  unit.seed = count_field(object, "seed", 0, std::numeric_limits<std::uint64_t>::max()).value_or(unit.seed);
  unit.shuffle = flag_field(object, "shuffle").value_or(unit.shuffle);
  const Json* data = find_field(object, "data");
  if (data == nullptr) throw InputError{R"("data" is missing; it names the files, as in {"x": "x.npy", "y": "y.npy"})"};
  const std::string init = text_field(object, "init").value_or("pytorch");
  unit.initialization = initialization_called(init);
  if (unit.initialization == nn::Initialization::kFile) unit.start = read_start(init, locate);

  unit.data = load(*data, unit.data_needs(), locate);
  within("net", [&] {
    unit.net.infer_types(unit.data.train.x.shape);
    check_images_are_not_flat(unit.net, unit.data.train.x.shape);
    check_tokens(unit.net, unit.data.highest_token);
  });
  if (unit.data.context != 0) warn_if_net_looks_ahead(unit.net);
  check_output_suits_loss(unit);
  check_batch_size(unit);
  unit.epochs = checked_epochs(unit);
  if (unit.initialization == nn::Initialization::kFile) {
    try {
      unit.start = tensors_for(unit.net, std::move(unit.start));
    } catch (const InputError& error) {
      throw InputError{fmt::format(R"("init": in {}, {})", excerpt(init), error.what())};
    }
  }
  return unit;
}

Json TrainUnit::canonical() const {
  const TrainUnit preset;
  Json object{{"kind", kKind}, {"data", data.canonical()}, {"net", nn::canonical_netdef(net)}};
  if (loss != preset.loss) object["loss"] = loss->traits.name;
  if (Json value = canonical_form(optimizer); !value.empty()) object["optimizer"] = std::move(value);
  if (Json value = canonical_form(schedule); !value.empty()) object["schedule"] = std::move(value);
  if (initialization == nn::Initialization::kFile) {
    object["init"] = safetensors_digest(start);
  } else if (initialization != preset.initialization) {
    object["init"] = initialization_names().at(static_cast<std::size_t>(initialization));
  }
  if (!frozen.empty()) object["freeze"] = frozen;
  if (batch != preset.batch) object["batch"] = batch;
  if (steps) object["steps"] = *steps;
  if (!steps && epochs != preset.epochs) object["epochs"] = epochs;
  if (seed != preset.seed) object["seed"] = seed;
  if (arithmetic != preset.arithmetic) object["arithmetic"] = static_cast<unsigned>(arithmetic);
  if (shuffle != preset.shuffle) object["shuffle"] = shuffle;
  return object;
}

DataNeeds TrainUnit::data_needs() const {
  return {loss->traits.takes_labels, net.input_type() == nn::DataType::kToken, net.keeps_positions()};
}

std::uint64_t TrainUnit::held_out_samples() const {
  if (data.holdout == 0) return 0;
  const std::uint64_t samples = data.train.x.count;
  const auto nearest = static_cast<std::uint64_t>(std::llround(double{data.holdout} * static_cast<double>(samples)));
  return std::min(std::max<std::uint64_t>(nearest, 1), samples - 1);
}

std::uint64_t TrainUnit::training_samples() const { return data.train.x.count - held_out_samples(); }

std::uint64_t TrainUnit::steps_per_epoch() const { return (training_samples() + batch - 1) / batch; }

std::uint64_t TrainUnit::total_steps() const { return steps ? *steps : epochs * steps_per_epoch(); }

std::size_t TrainUnit::layers_that_move_targets() const {
  const Shape input = data.train.x.shape;
  const Shape target = shape_of_stored_targets(data);
  const bool lies_over_input = target.pixels() > 1 && target.height == input.height && target.width == input.width;
  if (!lies_over_input) return 0;
  std::size_t count = 0;
  while (count < net.layers().size() && net.layers()[count].type->traits.augments && net.users_of(count) == 1) ++count;
  return count;
}

Shape TrainUnit::target_shape() const {
  const Shape stored = shape_of_stored_targets(data);
  const std::size_t moving = layers_that_move_targets();
  if (moving == 0) return stored;
  const Shape moved = net.layers()[moving - 1].output;
  return {stored.channels, moved.height, moved.width};
}

}  // namespace burro
