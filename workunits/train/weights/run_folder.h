// The model or state in a run's folder, from which another unit goes on.
#pragma once

#include <filesystem>

#include "workunits/edition.h"

namespace burro {

// False if the result in the file's folder names another model. The side files there are then of another run.
bool is_model_of_its_folder(const std::filesystem::path& model);

// Returns the file that a path stands for: itself, or a folder's model. Refuses a run's model.safetensors that is not
// the one whose digest the result beside it gives.
std::filesystem::path checked_model_in(std::filesystem::path path, Edition edition);

}  // namespace burro
