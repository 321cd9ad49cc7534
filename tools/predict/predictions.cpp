#include "tools/predict/predictions.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "kernels/nn/exact_math.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/table.h"
#include "support/text.h"
#include "workunits/data/formats/picture.h"

namespace burro::predict {
namespace {

namespace fs = std::filesystem;

// This uses Burro's own exponential, so that every machine prints the same digits.
void apply_softmax(std::span<float> values) {
  const float largest = *std::ranges::max_element(values);
  double total = 0;
  for (float& value : values) total += value = nn::exponential(value - largest);
  for (float& value : values) value = static_cast<float>(value / total);
}

// Each pixel is then scored as a sample would be, with a target for each channel.
std::vector<float> with_channels_last(const std::vector<float>& values, Shape shape) {
  std::vector<float> moved(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t place = i % shape.size();
    moved[i - place + place % shape.pixels() * shape.channels + place / shape.pixels()] = values[i];
  }
  return moved;
}

}  // namespace

Predictions::Predictions(inference::LoadedModel& loaded, Inputs inputs)
    : model_{loaded.model},
      inputs_{std::move(inputs)},
      positions_{model_.labels_positions ? model_.output().pixels() : 1} {
  array_.count = inputs_.samples.count;
  array_.extents = model_.prediction_extents();
  array_.floats = loaded.outputs_of(std::exchange(inputs_.samples, {}));
  if (!model_.classifies()) {
    finish_numbers();
    return;
  }
  if (model_.is_binary()) {
    // The sigmoid of z is the softmax of 0 and z.
    for (const float logit : std::exchange(array_.floats, {})) array_.floats.insert(array_.floats.end(), {0, logit});
  }
  for (std::size_t row = 0; row < array_.count * positions_; ++row) {
    std::vector<float> values = outputs_of_row(row);
    guesses_.push_back(std::ranges::max_element(values) - values.begin());
    apply_softmax(values);
    for (std::size_t i = 0; i < values.size(); ++i) array_.floats[index_of(row, i)] = values[i];
  }
}

void Predictions::finish_numbers() {
  const auto& [means, factors] = model_.targets;
  for (std::size_t i = 0; float& value : array_.floats) {
    if (model_.gives_logits()) value = nn::sigmoid(value);
    if (!means.empty()) value = static_cast<float>(double{value} / factors[i % means.size()] + means[i % means.size()]);
    value /= model_.target_scale.value_or(1);
    ++i;
  }
}

std::size_t Predictions::index_of(std::size_t row, std::size_t output) const {
  return (row / positions_ * row_length() + output) * positions_ + row % positions_;
}

std::vector<float> Predictions::outputs_of_row(std::size_t row) const {
  std::vector<float> values(row_length());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = array_.floats[index_of(row, i)];
  return values;
}

std::span<const float> Predictions::of(std::size_t sample) const {
  return std::span{array_.floats}.subspan(sample * array_.sample_size(), array_.sample_size());
}

void Predictions::write_csv(const std::function<void(const std::string&)>& write) const {
  std::vector<std::string> cells{"sample"};
  if (model_.labels_positions) cells.emplace_back("position");
  if (model_.classifies()) cells.insert(cells.end(), {"label", "probability"});
  if (!inputs_.labels.empty()) cells.emplace_back("true_label");
  for (std::size_t i = 0; i < row_length(); ++i) {
    cells.push_back(model_.classifies() ? "p_" + model_.class_name(i) : model_.output_name(i));
    if (cells.back() == cells.front()) cells.back().insert(0, "predicted_");
  }
  write(Table{.headings = cells}.csv());
  for (std::size_t row = 0; row < array_.count * positions_; ++row) {
    const std::vector<float> values = outputs_of_row(row);
    cells = {inputs_.name_of(row / positions_)};
    if (model_.labels_positions) cells.push_back(std::to_string(row % positions_ + 1));
    if (model_.classifies())
      cells.insert(cells.end(), {model_.class_name(guesses_[row]), fmt::format("{:.6g}", values[guesses_[row]])});
    if (!inputs_.labels.empty())
      cells.push_back(
          std::isnan(inputs_.labels[row]) ? "" : model_.class_name(static_cast<std::size_t>(inputs_.labels[row])));
    for (const float value : values)
      cells.push_back(model_.classifies() ? fmt::format("{:.6g}", value) : fmt::format("{}", value));
    write(Table{.rows = {cells}}.csv());
  }
}

bool Predictions::are_pictures() const {
  if (array_.extents.size() != 3) return false;
  return model_.labels_positions ? row_length() <= nn::kByteLevels : array_.extents[0] == 1 || array_.extents[0] == 3;
}

// In a label map, a pixel has its class's value in the masks of training, or else its number as a grey.
std::string Predictions::picture_of(std::size_t sample) const {
  const Shape shape = model_.output();
  if (model_.labels_positions) {
    const std::vector<std::uint32_t>& values = model_.masks.values;
    Mask mask{{shape.height, shape.width}};
    for (const std::size_t guess : std::span{guesses_}.subspan(sample * positions_, positions_))
      mask.values.push_back(values.empty() ? static_cast<std::uint32_t>(guess) : values[guess]);
    const Shape own = inputs_.are_pictures && model_.masks.is_stretched ? picture_shape(inputs_.names[sample]) : shape;
    return mask.stretched_to({own.height, own.width}).png();
  }
  std::vector<std::uint8_t> planes;
  // Targets that had a scale are bytes again; the others ran from 0 to 1.
  const float to_bytes = model_.target_scale ? 1 : 255;
  for (const float value : of(sample))
    planes.push_back(static_cast<std::uint8_t>(std::lround(std::clamp(value * to_bytes, 0.0F, 255.0F))));
  return png_bytes(planes, shape);
}

// Output files are named after the input pictures, and numbered too if those names are not distinct.
std::vector<fs::path> Predictions::picture_files(const fs::path& out) const {
  if (is_picture(out)) {
    if (array_.count == 1 && lower_case(out.extension().string()) == ".png") return {out};
    throw InputError{"--out must be a folder, or a .png file for a single picture"};
  }
  std::vector<std::string> stems(array_.count);
  for (std::size_t i = 0; i < stems.size() && inputs_.are_pictures; ++i)
    stems[i] = fs::path{inputs_.names[i]}.stem().string();
  const bool are_distinct = inputs_.are_pictures && std::set(stems.begin(), stems.end()).size() == stems.size();
  std::vector<fs::path> files;
  for (const std::string& stem : stems) {
    const std::string number =
        fmt::format("{:0{}}{}", files.size() + 1, std::to_string(stems.size()).size(), stem.empty() ? "" : "-");
    files.push_back(out / ((are_distinct ? "" : number) + stem + ".png"));
  }
  return files;
}

void Predictions::write_pictures(const fs::path& out) const {
  const std::vector<fs::path> files = picture_files(out);
  InputPaths given;
  for (std::size_t i = 0; i < inputs_.names.size() && inputs_.are_pictures; ++i) given.add(inputs_.names[i]);
  for (const fs::path& mask : inputs_.masks) {
    if (!mask.empty()) given.add(mask);
  }
  for (const fs::path& file : files) given.refuse_to_overwrite(file);
  if (!is_picture(out)) create_folder(out);
  for (std::size_t sample = 0; sample < array_.count; ++sample) write_file(files[sample], picture_of(sample));
}

Scores Predictions::scores() const {
  if (!inputs_.targets.empty()) {
    const std::vector<float> targets = with_channels_last(inputs_.targets, model_.output());
    const std::vector<float> outputs = with_channels_last(array_.floats, model_.output());
    const NumberPredictions numbers{inputs_.target_names, targets, outputs};
    return model_.gives_logits() ? probability_scores(numbers) : number_scores(numbers);
  }
  if (inputs_.labels.empty()) return {};
  ClassPredictions predictions{.labels = inputs_.labels,
                               .guesses = guesses_,
                               .are_pixels = model_.labels_positions && model_.output().height > 1};
  for (std::size_t i = 0; i < row_length(); ++i) predictions.class_names.push_back(model_.class_name(i));
  for (std::size_t row = 0; row < guesses_.size() && row_length() == 2; ++row)
    predictions.chances_of_second.push_back(array_.floats[index_of(row, 1)]);
  return class_scores(predictions);
}

Json Predictions::json(bool with_outputs) const {
  Json answer{{"samples", array_.count}};
  for (std::size_t i = 0; i < row_length() && model_.classifies(); ++i)
    answer["classes"].push_back(model_.class_name(i));
  for (std::size_t i = 0; i < row_length() && !model_.classifies() && model_.output().pixels() == 1; ++i)
    answer["output_names"].push_back(model_.output_name(i));
  for (std::size_t sample = 0; sample < array_.count && with_outputs; ++sample) {
    Json& entry = answer["predictions"].emplace_back(Json{{"sample", inputs_.name_of(sample)}});
    entry[model_.classifies() ? "probabilities" : "outputs"] = std::vector<float>{of(sample).begin(), of(sample).end()};
    for (std::size_t row = sample * positions_; row < (sample + 1) * positions_ && model_.classifies(); ++row)
      (model_.labels_positions ? entry["labels"].emplace_back() : entry["label"]) = model_.class_name(guesses_[row]);
  }
  return answer;
}

}  // namespace burro::predict
