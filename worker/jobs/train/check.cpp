#include "worker/jobs/train/check.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/sha256.h"
#include "support/text.h"
#include "worker/jobs/train/job.h"
#include "workunits/train/stored_model.h"

namespace burro::train {
namespace {

void check_metric(const std::string& key, const Json& value) {
  if (key == "state") {
    const auto& text = value.get_ref<const std::string&>();
    require_claim(text.size() == 16 && text.find_first_not_of("0123456789abcdef") == std::string::npos,
                  "a state is not 16 hexadecimal digits");
    return;
  }
  const std::string set = key.substr(0, key.find('_') + 1);
  const std::string metric = key.substr(set.size());
  const bool is_known = (set.empty() || set == "holdout_" || set == "test_") &&
                        (metric == "loss" || metric == "accuracy" || metric == "psnr");
  const bool is_possible = value.is_number() && std::abs(value.get<double>()) <= 0x1p128 &&
                           (metric != "accuracy" || (value >= 0 && value <= 1));
  if (!is_known || !is_possible) throw WrongResult{fmt::format("an epoch has an impossible {}", excerpt(key))};
}

// Returns the best epoch of a unit that watches its holdout.
BestEpoch checked_best_epoch(const Json& result) {
  const Json& unit = result.at("unit");
  BestEpoch best{natural_in(unit.value("patience", Json(0U)))};
  if (!unit.contains("keep") && !unit.contains("patience")) return best;
  for (const Json& epoch : list_in(result.at("epochs"))) {
    require_claim(!best.is_out_of_patience(), "it goes on after its patience has run out");
    best.add(epoch.at("holdout_loss").get<double>());
  }
  require_claim(result.value("best_epoch", Json(0U)) == (unit.contains("keep") ? best.number() : 0),
                "its best epoch is not the first with the lowest held-out loss");
  return best;
}

void check_epochs(const Json& result) {
  const Json& unit = result.at("unit");
  const Json& epochs = result.at("epochs");
  const bool has_diverged = result.at("status") == "diverged";
  require_claim(has_diverged || result.at("status") == "done", "its status is neither done nor diverged");
  const BestEpoch best = checked_best_epoch(result);
  require_claim(result.size() == (has_diverged ? 6U : 5U) + (unit.contains("keep") && best.number() != 0 ? 1 : 0),
                "it has too many fields, or too few");
  require_claim(
      !has_diverged || (result.at("diverged_step").is_number_unsigned() && result.at("diverged_step") > epochs.size()),
      "its diverged step lies in a finished epoch");
  // How many epochs some steps make depends on the data.
  const std::size_t most = natural_in(unit.value("steps", unit.value("epochs", Json(1U))));
  const std::size_t least = unit.contains("steps") || best.is_out_of_patience() ? 1 : most;
  require_claim(
      epochs.is_array() && (has_diverged ? epochs.size() < most : epochs.size() >= least && epochs.size() <= most),
      fmt::format("it has {} epochs, which does not fit its unit", epochs.size()));
  const Json& data = unit.at("data");
  for (const Json& epoch : epochs) {
    require_claim(epoch.contains("state") && epoch.contains("loss") && epoch.size() == epochs.front().size() &&
                      epoch.contains("holdout_loss") == (data.contains("holdout") || data.contains("folds")) &&
                      epoch.contains("test_loss") == data.contains("test_x"),
                  "an epoch lacks a figure, or has one too many");
    for (const auto& item : epoch.items()) check_metric(item.key(), item.value());
  }
}

std::size_t check_tensors(ModelFile file, const std::string& netdef) {
  require_claim(file.metadata["net"] == netdef, "the model is of another net");
  const std::size_t count = file.tensors.size();
  require_claim(StoredModel::from(std::move(file)).file.tensors.size() == count,
                "the model has a tensor that the net lacks");
  return count;
}

}  // namespace

std::string check(const Json& result, const ResultFiles& files) {
  check_epochs(result);
  const ResultFile& model = files.at(std::string{kModelName});
  require_claim(result.at("model") == sha256(model.read()), model.path.string() + " does not have the result's digest");
  const std::size_t tensors =
      check_tensors(read_safetensors(model.path), result.at("unit").at("net").get<std::string>());
  return fmt::format(
      "the model has the result's digest and the net's {} tensors; only a second run can prove its figures", tensors);
}

}  // namespace burro::train
