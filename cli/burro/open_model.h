// The model that `predict` or `generate` works on. Under `burro serve` it lasts from one command to the next.
#pragma once

#include "tools/inspect/artifact.h"
#include "tools/predict/inputs.h"
#include "worker/inference/loaded_model.h"
#include "worker/run/target_choice.h"

namespace burro::cli {

class OpenModel {
 public:
  // Keeps the model that `slot` holds, if it is the same one on the same device.
  static OpenModel& in(std::shared_ptr<OpenModel>& slot, const std::string& path, const std::string& device) {
    if (!slot || slot->path_ != path || slot->device_ != device) {
      slot.reset();
      slot = std::make_shared<OpenModel>(path, device, inspect::load_stored_model(path));
    }
    if (nn::Graph& net = slot->loaded.model.net; net.input() != slot->input_) net.infer_types(slot->input_);
    return *slot;
  }

  OpenModel(std::string path, std::string device, StoredModel model)
      : loaded{std::move(model), choose_target(device)}, path_{std::move(path)}, device_{std::move(device)} {
    if (inspect::has_own_side_files(path_)) side_files.read(inspect::folder_of(path_), loaded.model);
  }

  inference::LoadedModel loaded;
  predict::TrainedInputs side_files;

 private:
  std::string path_;
  std::string device_;
  Shape input_ = loaded.model.input();  // pictures of another size change the net's
};

}  // namespace burro::cli
