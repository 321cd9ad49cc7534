// What a model says of some samples, in the forms in which people and programs take it.
#pragma once

#include <functional>

#include "kernels/opencl/target.h"
#include "tools/predict/questions.h"
#include "workunits/data/array.h"

namespace burro::predict {

class Answers {
 public:
  // The model must outlive it.
  Answers(const StoredModel& model, Questions questions, const Target& target);

  // Probabilities, or else the outputs without the scale that the targets had.
  [[nodiscard]] const Array& array() const { return array_; }
  // The headings, and one row for each sample. It comes in parts, since all of it may be large.
  void write_csv(const std::function<void(const std::string&)>& write) const;
  [[nodiscard]] bool are_pictures() const;
  // Into a folder; or into this file, if its name is a picture's and there is one.
  void write_pictures(const std::filesystem::path& out) const;
  // Accuracy and the confusion matrix, or the errors; empty without labels or targets.
  [[nodiscard]] std::string score_text() const;
  [[nodiscard]] Json json(bool with_outputs) const;

 private:
  [[nodiscard]] std::span<const float> of(std::size_t sample) const;
  [[nodiscard]] std::string name_of(std::size_t sample) const;
  [[nodiscard]] std::vector<std::filesystem::path> picture_files(const std::filesystem::path& out) const;
  // The mean absolute error, and the root of the mean squared one.
  [[nodiscard]] std::pair<double, double> errors() const;
  [[nodiscard]] std::size_t hits() const;
  // By true class, and then by the predicted one.
  [[nodiscard]] std::map<std::size_t, std::map<std::size_t, std::size_t>> confusion() const;

  const StoredModel& model_;
  Questions questions_;  // its samples have been moved out
  std::vector<std::size_t> guesses_;
  Array array_;
};

}  // namespace burro::predict
