// Holds a model's predictions for some samples, and writes them as CSV, JSON, arrays or pictures.
#pragma once

#include <functional>

#include "tools/predict/inputs.h"
#include "tools/predict/scores.h"
#include "worker/inference/loaded_model.h"
#include "workunits/data/formats/array.h"

namespace burro::predict {

class Predictions {
 public:
  // The model must outlive this object.
  Predictions(inference::LoadedModel& loaded, Inputs inputs);

  // The array holds probabilities, or else the outputs with the targets' scale and standardisation undone.
  [[nodiscard]] const Array& array() const { return array_; }
  // Writes the headings and the rows, a row at a time, since the whole may be large.
  void write_csv(const std::function<void(const std::string&)>& write) const;
  [[nodiscard]] bool are_pictures() const;
  // `out` is a folder, or a .png file if there is only one picture.
  void write_pictures(const std::filesystem::path& out) const;
  // They are empty without labels or targets.
  [[nodiscard]] Scores scores() const;
  // Without the scores.
  [[nodiscard]] Json json(bool with_outputs) const;

 private:
  void finish_numbers();
  // A row is a sample, or one position of it if the model labels each.
  [[nodiscard]] std::size_t row_length() const { return array_.sample_size() / positions_; }
  [[nodiscard]] std::size_t index_of(std::size_t row, std::size_t output) const;
  [[nodiscard]] std::vector<float> outputs_of_row(std::size_t row) const;
  [[nodiscard]] std::span<const float> of(std::size_t sample) const;
  [[nodiscard]] std::string picture_of(std::size_t sample) const;
  [[nodiscard]] std::vector<std::filesystem::path> picture_files(const std::filesystem::path& out) const;

  const StoredModel& model_;
  Inputs inputs_;
  std::size_t positions_;
  std::vector<std::size_t> guesses_;  // by row
  Array array_;
};

}  // namespace burro::predict
