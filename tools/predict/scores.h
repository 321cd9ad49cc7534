// How well predictions agree with what is known. The measures are scikit-learn's.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "workunits/json.h"

namespace burro::predict {

struct Scores {
  std::string text;
  Json json = Json::object();
};

struct ClassPredictions {
  std::vector<std::string> class_names;
  std::span<const float> labels;         // by row; NaN where it is not known
  std::span<const std::size_t> guesses;  // by row
  std::vector<float> chances_of_second;  // by row, if there are two classes
  bool are_pixels = false;
};

// Accuracy, the confusion matrix, precision, recall and F1 by class, and AUC for two classes. Pixels get
// IoU too, and their F1 is called Dice.
Scores class_scores(const ClassPredictions& predictions);

// Both lie sample after sample. A target that is not known is NaN.
struct NumberPredictions {
  std::vector<std::string> target_names;
  std::span<const float> targets;
  std::span<const float> outputs;
};

// The mean errors and R^2, of each target and of all.
Scores number_scores(const NumberPredictions& predictions);
// Accuracy, F1, AUC and the intersection over the union of each target, which counts as true above 0.5.
Scores probability_scores(const NumberPredictions& predictions);

}  // namespace burro::predict
