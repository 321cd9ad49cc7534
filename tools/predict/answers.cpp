#include "tools/predict/answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "kernels/nn/exact_math.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/table.h"
#include "support/text.h"
#include "tools/predict/forward.h"
#include "workunits/data/picture.h"

namespace burro::predict {
namespace {

namespace fs = std::filesystem;

// This uses Burro's own exponential, so that every machine prints the same digits.
void apply_softmax(std::span<float> values) {
  const float largest = *std::max_element(values.begin(), values.end());
  double total = 0;
  for (float& value : values) total += value = nn::exponential(value - largest);
  for (float& value : values) value = static_cast<float>(value / total);
}

Extents extents_of_answers(const StoredModel& model) {
  const auto [channels, height, width] = model.output();
  if (model.labels_positions && height == 1) return {channels, width};
  const bool is_flat = !model.labels_positions && (model.classifies() || model.output().pixels() == 1);
  return is_flat ? Extents{model.output().size()} : Extents{channels, height, width};
}

}  // namespace

Answers::Answers(const StoredModel& model, Questions questions, const Target& target)
    : model_{model},
      questions_{std::move(questions)},
      positions_{model.labels_positions ? model.output().pixels() : 1} {
  array_.count = questions_.samples.count;
  array_.extents = extents_of_answers(model);
  array_.floats = outputs_of(model, std::exchange(questions_.samples, {}), target);
  if (!model.classifies()) {
    for (float& value : array_.floats) value /= model.target_scale.value_or(1);
    return;
  }
  for (std::size_t row = 0; row < array_.count * positions_; ++row) {
    std::vector<float> values = outputs_of_row(row);
    guesses_.push_back(std::max_element(values.begin(), values.end()) - values.begin());
    apply_softmax(values);
    for (std::size_t i = 0; i < values.size(); ++i) array_.floats[index_of(row, i)] = values[i];
  }
}

std::size_t Answers::index_of(std::size_t row, std::size_t output) const {
  return (row / positions_ * row_length() + output) * positions_ + row % positions_;
}

std::vector<float> Answers::outputs_of_row(std::size_t row) const {
  std::vector<float> values(row_length());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = array_.floats[index_of(row, i)];
  return values;
}

std::span<const float> Answers::of(std::size_t sample) const {
  return std::span{array_.floats}.subspan(sample * array_.sample_size(), array_.sample_size());
}

std::string Answers::name_of(std::size_t sample) const {
  return questions_.names.empty() ? std::to_string(sample + 1) : questions_.names[sample];
}

void Answers::write_csv(const std::function<void(const std::string&)>& write) const {
  std::vector<std::string> cells{"sample"};
  if (model_.labels_positions) cells.emplace_back("position");
  if (model_.classifies()) cells.insert(cells.end(), {"label", "probability"});
  if (!questions_.labels.empty()) cells.emplace_back("true_label");
  for (std::size_t i = 0; i < row_length(); ++i) {
    cells.push_back(model_.classifies() ? "p_" + model_.class_name(i) : fmt::format("output_{}", i + 1));
  }
  write(Table{.headings = cells}.csv());
  for (std::size_t row = 0; row < array_.count * positions_; ++row) {
    const std::vector<float> values = outputs_of_row(row);
    cells = {name_of(row / positions_)};
    if (model_.labels_positions) cells.push_back(std::to_string(row % positions_ + 1));
    if (model_.classifies())
      cells.insert(cells.end(), {model_.class_name(guesses_[row]), fmt::format("{:.6g}", values[guesses_[row]])});
    if (!questions_.labels.empty())
      cells.push_back(model_.class_name(static_cast<std::size_t>(questions_.labels[row])));
    for (const float value : values)
      cells.push_back(model_.classifies() ? fmt::format("{:.6g}", value) : fmt::format("{}", value));
    write(Table{.rows = {cells}}.csv());
  }
}

bool Answers::are_pictures() const {
  if (array_.extents.size() != 3) return false;
  return model_.labels_positions ? row_length() <= nn::kByteLevels : array_.extents[0] == 1 || array_.extents[0] == 3;
}

// In a label map, the grey of a pixel is the number of its class.
std::string Answers::picture_of(std::size_t sample) const {
  const Shape shape = model_.output();
  std::vector<std::uint8_t> planes;
  if (model_.labels_positions) {
    for (const std::size_t guess : std::span{guesses_}.subspan(sample * positions_, positions_))
      planes.push_back(static_cast<std::uint8_t>(guess));
    return png_bytes(planes, {1, shape.height, shape.width});
  }
  // Targets that had a scale are bytes again; the others ran from 0 to 1.
  const float to_bytes = model_.target_scale ? 1 : 255;
  for (const float value : of(sample))
    planes.push_back(static_cast<std::uint8_t>(std::lround(std::clamp(value * to_bytes, 0.0F, 255.0F))));
  return png_bytes(planes, shape);
}

// Output files are named after the input pictures, and numbered too if those names are not distinct.
std::vector<fs::path> Answers::picture_files(const fs::path& out) const {
  if (is_picture(out)) {
    if (array_.count == 1 && lower_case(out.extension().string()) == ".png") return {out};
    throw InputError{"--out must be a folder, or a .png file for a single picture"};
  }
  std::vector<std::string> stems(array_.count);
  for (std::size_t i = 0; i < stems.size() && questions_.are_pictures; ++i)
    stems[i] = fs::path{questions_.names[i]}.stem().string();
  const bool are_distinct = questions_.are_pictures && std::set(stems.begin(), stems.end()).size() == stems.size();
  std::vector<fs::path> files;
  for (const std::string& stem : stems) {
    const std::string number =
        fmt::format("{:0{}}{}", files.size() + 1, std::to_string(stems.size()).size(), stem.empty() ? "" : "-");
    files.push_back(out / ((are_distinct ? "" : number) + stem + ".png"));
  }
  return files;
}

void Answers::write_pictures(const fs::path& out) const {
  const std::vector<fs::path> files = picture_files(out);
  InputPaths given;
  for (std::size_t i = 0; i < questions_.names.size() && questions_.are_pictures; ++i) given.add(questions_.names[i]);
  for (const fs::path& file : files) given.refuse_to_overwrite(file);
  if (!is_picture(out)) create_folder(out);
  for (std::size_t sample = 0; sample < array_.count; ++sample) write_file(files[sample], picture_of(sample));
}

std::map<std::size_t, std::map<std::size_t, std::size_t>> Answers::confusion() const {
  std::map<std::size_t, std::map<std::size_t, std::size_t>> counts;
  for (std::size_t i = 0; i < questions_.labels.size(); ++i)
    ++counts[static_cast<std::size_t>(questions_.labels[i])][guesses_[i]];
  return counts;
}

std::size_t Answers::hits() const {
  std::size_t hits = 0;
  for (auto& [label, guesses] : confusion()) hits += guesses[label];
  return hits;
}

std::pair<double, double> Answers::errors() const {
  double absolute = 0;
  double squared = 0;
  for (std::size_t i = 0; i < questions_.targets.size(); ++i) {
    const double error = double{array_.floats[i]} - questions_.targets[i];
    absolute += std::abs(error);
    squared += error * error;
  }
  const auto count = static_cast<double>(questions_.targets.size());
  return {absolute / count, std::sqrt(squared / count)};
}

std::string Answers::score_text() const {
  constexpr std::size_t kMostShownClasses = 100;
  if (!questions_.targets.empty())
    return fmt::format("Mean absolute error: {:.5g}\nRoot mean squared error: {:.5g}\n", errors().first,
                       errors().second);
  if (questions_.labels.empty()) return {};
  const std::string accuracy =
      fmt::format("Accuracy: {:.2f}% ({} of {})\n",
                  100.0 * static_cast<double>(hits()) / static_cast<double>(questions_.labels.size()), hits(),
                  questions_.labels.size());
  if (row_length() > kMostShownClasses) return accuracy + "The confusion matrix is too wide to show; --json has it.\n";
  Table matrix{.headings = {"true \\ predicted"}};
  for (std::size_t i = 0; i < row_length(); ++i) matrix.headings.push_back(model_.class_name(i));
  for (auto& [label, guesses] : confusion()) {
    std::vector<std::string>& row = matrix.rows.emplace_back(1, model_.class_name(label));
    for (std::size_t i = 0; i < row_length(); ++i) row.push_back(std::to_string(guesses[i]));
  }
  return accuracy + matrix.text();
}

Json Answers::json(bool with_outputs) const {
  Json answer{{"samples", array_.count}};
  for (std::size_t i = 0; i < row_length() && model_.classifies(); ++i)
    answer["classes"].push_back(model_.class_name(i));
  for (std::size_t sample = 0; sample < array_.count && with_outputs; ++sample) {
    Json& entry = answer["predictions"].emplace_back(Json{{"sample", name_of(sample)}});
    entry[model_.classifies() ? "probabilities" : "outputs"] = std::vector<float>{of(sample).begin(), of(sample).end()};
    for (std::size_t row = sample * positions_; row < (sample + 1) * positions_ && model_.classifies(); ++row)
      (model_.labels_positions ? entry["labels"].emplace_back() : entry["label"]) = model_.class_name(guesses_[row]);
  }
  if (!questions_.targets.empty())
    answer.update({{"mean_absolute_error", errors().first}, {"root_mean_squared_error", errors().second}});
  if (questions_.labels.empty()) return answer;
  answer["accuracy"] = static_cast<double>(hits()) / static_cast<double>(questions_.labels.size());
  for (const auto& [label, guesses] : confusion()) {
    for (const auto& [guess, count] : guesses)
      answer["confusion"][model_.class_name(label)][model_.class_name(guess)] = count;
  }
  return answer;
}

}  // namespace burro::predict
