// Works out a set's F1 and AUC, or with a label for each position its Dice and IoU, from the net's outputs.
#pragma once

#include "workunits/train/class_measures.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

// The names of the means over the classes.
std::array<std::string, 2> class_score_names(const TrainUnit& unit);

class ClassScorer {
 public:
  explicit ClassScorer(const TrainUnit& unit);

  void add(const Samples& labels, std::uint64_t sample, std::span<const float> outputs);
  // Adds each mean that is defined, and a list by class for each, under keys that begin with `prefix`.
  void write_to(Json& scores, const std::string& prefix) &&;

 private:
  void add_class(float label, std::vector<float>& logits);
  void add_answers(std::span<const float> targets, std::span<const float> logits);

  const TrainUnit& unit_;
  Shape output_;    // flat, unless each position has a label
  bool is_binary_;  // one logit stands for two classes
  std::vector<ClassTally> tallies_;
  std::vector<std::vector<std::pair<float, bool>>> ranked_;  // by class, unless each position has a label
};

}  // namespace burro::train
