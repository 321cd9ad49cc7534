// The model that `predict` or `generate` works on. Under `burro serve` it lasts from one command to the next.
#pragma once

#include "tools/inspect/artifact.h"
#include "tools/predict/inputs.h"
#include "worker/inference/loaded_model.h"
#include "worker/run/target_choice.h"
#include "workunits/train/weights/starting_model.h"

namespace burro::cli {

class OpenModel {
 public:
  using Times = std::set<std::filesystem::file_time_type>;

  // Keeps the model that `slot` holds, if it is the same one, unchanged, on the same device.
  static OpenModel& in(std::shared_ptr<OpenModel>& slot, const std::string& path, const std::string& device) {
    Times times = times_of(path);
    if (!slot || slot->path_ != path || slot->device_ != device || !std::ranges::includes(slot->times_, times)) {
      slot.reset();
      slot = std::make_shared<OpenModel>(path, device, std::move(times));
    }
    slot->loaded.model.net = slot->net_;
    return *slot;
  }

  OpenModel(const std::string& path, const std::string& device, Times times)
      : loaded{inspect::load_stored_model(path), choose_target(device)},
        path_{path},
        device_{device},
        times_{std::move(times)} {
    if (inspect::has_own_side_files(path_)) side_files.read(inspect::folder_of(path_), loaded.model);
  }

  inference::LoadedModel loaded;
  predict::TrainedInputs side_files;

 private:
  // When those of the model's files that still exist were written.
  static Times times_of(const std::filesystem::path& path) {
    Times times;
    std::error_code ignored;
    for (const auto& file : {path, path / kResultName, path / kModelName, path / checkpoint::kFileName}) {
      if (is_regular_file(file, ignored)) times.insert(last_write_time(file, ignored));
    }
    return times;
  }

  std::string path_;
  std::string device_;
  Times times_;
  nn::Graph net_ = loaded.model.net;  // as stored: a command may fit the loaded one to its pictures
};

}  // namespace burro::cli
