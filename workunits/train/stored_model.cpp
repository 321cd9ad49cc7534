#include "workunits/train/stored_model.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/train/weights/starting_model.h"

namespace burro {
namespace {

template <typename Numbers>
std::string list_text(const Numbers& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ","));
}

// Whole numbers up to 255 that were taken as they are have the scale 1, since bytes would otherwise be divided.
std::optional<float> scale_of(const Samples& samples, std::optional<float> typed) {
  return !typed && samples.are_bytes() && samples.levels[1] == 1 ? 1 : typed;
}

std::optional<nn::Arithmetic> arithmetic_called(const std::string& text) {
  for (unsigned number = 1; number <= nn::kNewestArithmetic; ++number) {
    if (text == std::to_string(number)) return static_cast<nn::Arithmetic>(number);
  }
  return std::nullopt;
}

// Each entry that is not plain text is JSON.
class Metadata {
 public:
  explicit Metadata(const std::map<std::string, std::string>& entries) : entries_{entries} {}

  [[nodiscard]] std::string text(const std::string& key) const {
    return entries_.contains(key) ? entries_.at(key) : "";
  }

  [[nodiscard]] std::vector<float> numbers(const std::string& key) const {
    std::vector<float> numbers;
    for (const Json& item : items(key))
      numbers.push_back(float_field({{key, item}}, key, -0x1p127F, 0x1p127F).value_or(0));
    return numbers;
  }

  [[nodiscard]] std::optional<float> scale(const std::string& key) const {
    return entries_.contains(key) ? float_field({{key, text(key)}}, key, 1e-30F, 1e30F) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::int32_t> label(const std::string& key) const {
    if (!entries_.contains(key)) return std::nullopt;
    return static_cast<std::int32_t>(float_field({{key, text(key)}}, key, -0x1p24F, 0x1p24F).value_or(0));
  }

  [[nodiscard]] std::vector<std::string> words(const std::string& key) const {
    std::vector<std::string> words;
    for (const Json& item : items(key)) words.push_back(text_field({{key, item}}, key).value_or(""));
    return words;
  }

  [[nodiscard]] Shape shape(const std::string& key) const {
    const Json sides = items(key);
    if (sides.size() != 3) throw InputError{fmt::format("\"{}\" must be channels, height and width", key)};
    const auto side = [&](std::size_t i, std::uint64_t most) {
      return static_cast<std::uint32_t>(count_field({{key, sides[i]}}, key, 1, most).value_or(1));
    };
    const Shape shape{side(0, kMaxSampleSize), side(1, kMaxSide), side(2, kMaxSide)};
    if (shape.size() > kMaxSampleSize) throw InputError{fmt::format("\"{}\" is too large", key)};
    return shape;
  }

 private:
  [[nodiscard]] Json items(const std::string& key) const {
    Json list = entries_.contains(key) ? parse_exact_json(text(key)) : Json::array();
    if (!list.is_array()) throw InputError{fmt::format("\"{}\" must be a list", key)};
    return list;
  }

  const std::map<std::string, std::string>& entries_;
};

}  // namespace

Extents StoredModel::prediction_extents() const {
  const auto [channels, height, width] = output();
  if (labels_positions && height == 1) return {channels, width};
  if (is_binary()) return {2};
  const bool is_flat = !labels_positions && (classifies() || output().pixels() == 1);
  return is_flat ? Extents{output().size()} : Extents{channels, height, width};
}

std::string StoredModel::class_name(std::size_t number) const {
  if (number < masks.values.size()) return mask_value_text(masks.values[number]);
  const std::vector<std::string>& names = class_names.empty() ? label_spellings : class_names;
  return number < names.size() ? names[number] : std::to_string(number);
}

std::string StoredModel::output_name(std::size_t number) const {
  const bool has_heading = target_headings.size() == output().size() && !target_headings[number].empty() &&
                           std::ranges::count(target_headings, target_headings[number]) == 1;
  return has_heading ? target_headings[number] : fmt::format("output_{}", number + 1);
}

ModelMetadata ModelMetadata::read(const std::map<std::string, std::string>& entries) {
  const Metadata metadata{entries};
  const ModelMetadata read{
      .loss = metadata.text("loss"),
      .arithmetic = arithmetic_called(metadata.text("arithmetic")).value_or(nn::Arithmetic::kFloat32),
      .layout = metadata.text("input_layout") == "hwc" ? Layout::kChannelsLast : Layout::kChannelsFirst,
      .was_trained_on_bytes = metadata.text("input_type") == "bytes",
      .was_trained_on_text = metadata.text("input_type") == "text",
      .labels_positions = metadata.text("labels") == "positions",
      .input_scale = metadata.scale("input_scale"),
      .target_scale = metadata.scale("target_scale"),
      .inputs = {metadata.numbers("input_means"), metadata.numbers("input_factors")},
      .targets = {metadata.numbers("target_means"), metadata.numbers("target_factors")},
      .class_names = metadata.words("classes"),
      .ignored_label = metadata.label("ignored_label"),
      .masks = entries.contains("masks") ? MaskClasses::parse(parse_exact_json(entries.at("masks"))) : MaskClasses{}};
  for (const auto& [means, factors] : {read.inputs, read.targets}) {
    if (means.size() != factors.size() || std::count(factors.begin(), factors.end(), 0) > 0)
      throw InputError{
          "it needs one of each of input_means and input_factors for each channel, and likewise for targets"};
  }
  return read;
}

StoredModel StoredModel::from(ModelFile file) {
  const Metadata metadata{file.metadata};
  if (!metadata.text("state_of").empty()) throw InputError{"it is the state at the end of a leg, and no model yet"};
  if (metadata.text("net").empty()) {
    throw InputError{R"(its metadata names no "net", so Burro did not write it; a unit can take it as its "init")"};
  }
  if (const std::string arithmetic = metadata.text("arithmetic"); !arithmetic.empty() && !arithmetic_called(arithmetic))
    throw InputError{
        fmt::format("its arithmetic is {}, and this version of Burro only knows 1, 2 and 3", excerpt(arithmetic))};
  StoredModel model{ModelMetadata::read(file.metadata), {}, nn::parse_netdef(metadata.text("net"))};
  model.net.infer_types(metadata.shape("input_shape"));
  const auto [channels, height, width] = model.input();
  const std::uint64_t means = model.inputs.means.size();
  if (means != 0 && means != channels && means != std::uint64_t{channels} * height && means != model.input().size())
    throw InputError{"it needs one of each of input_means and input_factors for each channel, row or value"};
  if (!model.targets.means.empty() && model.targets.means.size() != model.output().size())
    throw InputError{"it needs one of each of target_means and target_factors for each output"};
  if (model.labels_positions && model.gives_logits()) throw InputError{"its labels do not fit its loss"};
  if (model.classifies() && (model.classes() > kMaxTokens || model.class_names.size() > model.classes())) {
    throw InputError{"its classes do not fit its outputs"};
  }
  if (!model.masks.values.empty() && (!model.labels_positions || model.masks.values.size() != model.classes()))
    throw InputError{"its masks do not fit its outputs"};
  model.file.metadata = file.metadata;
  model.file.tensors = tensors_for(model.net, std::move(file)).tensors;
  return model;
}

std::map<std::string, std::string> model_metadata(const TrainUnit& unit, const TrainingStatistics& statistics) {
  const DataSet& data = unit.data;
  const Shape input = data.train.x.shape;
  std::map<std::string, std::string> metadata{
      {"format", "pt"},
      {"net", nn::canonical_netdef(unit.net)},
      {"input_shape", list_text(std::array{input.channels, input.height, input.width})},
      {"loss", std::string{unit.loss->traits.name}}};
  if (unit.arithmetic != nn::Arithmetic::kFloat32)
    metadata["arithmetic"] = std::to_string(static_cast<unsigned>(unit.arithmetic));
  const DataNeeds needs = unit.data_needs();
  const std::optional<float> input_scale =
      needs.takes_tokens ? std::nullopt : scale_of(data.train.x, data.identity.scale);
  const std::optional<float> target_scale = data.train.y ? scale_of(*data.train.y, data.identity.y_scale) : input_scale;
  if (input_scale) metadata["input_scale"] = fmt::format("{}", input_scale.value_or(1));
  if (target_scale && !needs.may_have_words()) metadata["target_scale"] = fmt::format("{}", target_scale.value_or(1));
  if (!input_scale && data.train.x.are_bytes()) metadata["input_type"] = "bytes";
  if (needs.takes_tokens) metadata["input_type"] = data.is_text() ? "text" : "tokens";
  if (needs.are_labels && data.labels_positions()) metadata["labels"] = "positions";
  if (data.identity.is_channels_last) metadata["input_layout"] = "hwc";
  if (!data.class_names.empty()) metadata["classes"] = Json(data.class_names).dump();
  if (!unit.masks.values.empty()) metadata["masks"] = unit.masks.canonical().dump();
  if (data.has_ignored_labels) metadata["ignored_label"] = std::to_string(needs.ignored_label.value_or(0));
  for (const auto& [prefix, kept] : {std::pair{"input_", &statistics.inputs}, {"target_", &statistics.targets}}) {
    if (kept->means.empty()) continue;
    metadata[std::string{prefix} + "means"] = list_text(kept->means);
    metadata[std::string{prefix} + "factors"] = list_text(kept->factors);
  }
  return metadata;
}

}  // namespace burro
