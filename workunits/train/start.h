// The key "init" of a training unit: a rule for random weights, or a model to go on from.
#pragma once

#include "workunits/train/starting_model.h"
#include "workunits/train/train_unit.h"

namespace burro {

// Reads a layer's name or a list of them, which may be null. Each layer must have tensors.
std::set<std::string> layers_named(const Json* names, const nn::Graph& net);

// Any text that names no rule is a file.
nn::Initialization initialization_called(const std::string& text);

// Returns the columns that a model was trained on, if its folder has them.
std::optional<TableColumns> columns_beside(const std::filesystem::path& model);
// Adds to the unit's warnings if its inputs or targets are not those of the run that it starts from.
void warn_of_other_columns(const TableColumns& earlier, const std::string& start, TrainUnit& unit);

struct Start {
  nn::Initialization initialization = nn::Initialization::kPyTorch;
  std::string name;  // of the file or folder
  ModelFile file;
  std::optional<TableColumns> columns;  // from beside the file
  TensorMatching matching;
  bool keeps_statistics = false;

  // `object` is the unit's. It needs no data.
  static Start parse(const Json& object, const nn::Graph& net, const Locate& locate);
  // The unit needs its data and its shapes. It gets a warning if its inputs are not prepared as the file's were.
  void apply_to(TrainUnit& unit) &&;
};

Json canonical_start(const TrainUnit& unit);

}  // namespace burro
