// What a model says of some samples, in the forms in which people and programs take it.
#pragma once

#include <functional>

#include "kernels/opencl/target.h"
#include "worker/predict/questions.h"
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
  void write_pictures(const std::filesystem::path& folder) const;
  // Accuracy and the confusion matrix; empty without labels.
  [[nodiscard]] std::string score_text() const;
  [[nodiscard]] Json json(bool with_outputs) const;

 private:
  [[nodiscard]] std::span<const float> of(std::size_t sample) const;
  [[nodiscard]] std::string name_of(std::size_t sample) const;
  [[nodiscard]] std::size_t hits() const;
  // By true class, and then by the predicted one.
  [[nodiscard]] std::map<std::size_t, std::map<std::size_t, std::size_t>> confusion() const;

  const StoredModel& model_;
  std::vector<std::string> pictures_;
  std::vector<float> labels_;
  std::vector<std::size_t> guesses_;
  Array array_;
};

}  // namespace burro::predict
