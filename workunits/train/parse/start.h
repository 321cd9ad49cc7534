// The key "init" of a training unit: a rule for random weights, or a model to go on from.
#pragma once

#include "workunits/train/train_unit.h"
#include "workunits/train/weights/layer_patterns.h"
#include "workunits/train/weights/starting_model.h"

namespace burro {

// Any text that names no rule is a file.
nn::Initialization initialization_called(const std::string& text);

// Returns the columns that a model was trained on, if its folder has them.
std::optional<TableColumns> columns_beside(const std::filesystem::path& model);
inline constexpr std::string_view kTakeItsColumns = R"(name that run's folder in "columns" of "data")";

struct Start {
  nn::Initialization initialization = nn::Initialization::kPyTorch;
  std::string name;  // of the file or folder
  ModelFile file;
  std::optional<TableColumns> columns;  // from beside the file
  TensorMatching matching;
  std::optional<bool> keeps_statistics;  // by default, those that the weights need
  bool adapts = false;                   // to other scales, classes or columns than the model's

  // `typed` is the unit's object. The first needs only the unit's settings, and the second its data and its shapes.
  static Start parse(const Json& typed, const TrainUnit& unit, const Locate& locate);
  void apply_to(TrainUnit& unit, const Json& typed) &&;
};

}  // namespace burro
