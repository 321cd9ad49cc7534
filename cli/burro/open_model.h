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
  struct Source {
    std::string path;
    std::string device;
    std::vector<std::filesystem::file_time_type> times;  // at which the model's files were written

    bool operator==(const Source&) const = default;
  };

  // Keeps the model that `slot` holds, if it is the same one, unchanged, on the same device.
  static OpenModel& in(std::shared_ptr<OpenModel>& slot, const std::string& path, const std::string& device) {
    const Source source{path, device, times_of(path)};
    if (!slot || slot->source_ != source) {
      slot.reset();
      slot = std::make_shared<OpenModel>(source, inspect::load_stored_model(path));
    }
    slot->loaded.model.net = slot->net_;
    return *slot;
  }

  OpenModel(Source source, StoredModel model)
      : loaded{std::move(model), choose_target(source.device)}, source_{std::move(source)} {
    if (inspect::has_own_side_files(source_.path)) side_files.read(inspect::folder_of(source_.path), loaded.model);
  }

  inference::LoadedModel loaded;
  predict::TrainedInputs side_files;

 private:
  static std::vector<std::filesystem::file_time_type> times_of(const std::filesystem::path& path) {
    std::error_code ignored;
    std::vector<std::filesystem::file_time_type> times;
    if (!is_directory(path, ignored)) times.push_back(last_write_time(path, ignored));
    for (const std::string_view name : {kResultName, kModelName, checkpoint::kFileName})
      times.push_back(last_write_time(plain_or_gzipped(path / name), ignored));
    return times;
  }

  Source source_;
  nn::Graph net_ = loaded.model.net;  // as stored: a command may fit the loaded one to its pictures
};

}  // namespace burro::cli
