// Reads the folder of a run that has not ended. It needs neither the unit's file nor its data.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "worker/jobs/train/state/setup.h"

namespace burro::train {

inline constexpr std::string_view kUnfinishedName = "unfinished.json";

// That file has what it takes to read a checkpoint: the canonical unit, the data's sizes, and the model's metadata.
std::string unfinished_json_text(const TrainingSetup& setup, const Json& lineage);

struct UnfinishedRun {
  Json result;  // as far as it goes, with the status "unfinished" and without a model's digest
  double fraction = 0;
  ModelFile model;
  std::string origin_of_model;  // such as "after step 120"

  // Throws an InputError.
  static UnfinishedRun read(const std::filesystem::path& folder);
};

}  // namespace burro::train
