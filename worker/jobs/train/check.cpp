#include "worker/jobs/train/check.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/sha256.h"
#include "support/text.h"
#include "worker/jobs/train/loop/job.h"
#include "worker/jobs/train/state/metrics.h"
#include "worker/jobs/train/state/state_file.h"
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

// The least and the most epochs that a result may have. How many epochs some steps make depends on the data.
std::pair<std::size_t, std::size_t> span_of_epochs(const Json& result, const BestEpoch& best, bool is_round) {
  const Json& unit = result.at("unit");
  const std::size_t most = is_round ? 1 : natural_in(unit.value("steps", unit.value("epochs", Json(1U))));
  if (result.at("status") == "diverged" || (result.at("status") == "paused" && !is_round)) return {0, most - 1};
  if (unit.contains("epoch_steps")) {
    const std::size_t all = (most - 1) / std::max<std::size_t>(natural_in(unit.at("epoch_steps")), 1) + 1;
    return {best.is_out_of_patience() ? 1 : all, all};
  }
  return {unit.contains("steps") || best.is_out_of_patience() ? 1 : most, most};
}

bool trains_in_round(const std::optional<Leg>& leg) { return leg && leg->is_of_round() && !leg->only_scores(); }

// The sets of samples that each epoch reports on, by the starts of their keys.
std::set<std::string> scored_sets(const Json& data, const std::optional<Leg>& leg) {
  if (trains_in_round(leg)) return leg->scored != 0 ? std::set<std::string>{"", "holdout_"} : std::set<std::string>{""};
  std::set<std::string> sets;
  if (!leg || !leg->only_scores()) sets.insert("");
  if (data.contains("holdout") || data.contains("folds") || names_holdout_files(data)) sets.insert("holdout_");
  if (data.contains("test_x")) sets.insert("test_");
  return sets;
}

void check_status(const Json& result, const std::optional<Leg>& leg) {
  const Json& status = result.at("status");
  const bool may_pause = leg && !leg->only_scores();
  const bool may_be_done = !may_pause || !leg->is_of_round();
  require_claim(status == "diverged" || (status == "done" && may_be_done) || (status == "paused" && may_pause),
                leg ? "its status does not fit its leg" : "its status is neither done nor diverged");
  require_claim(status != "diverged" || (result.at("diverged_step").is_number_unsigned() &&
                                         result.at("diverged_step") > result.at("epochs").size()),
                "its diverged step lies in a finished epoch");
}

// Returns whether the result should have them.
bool check_class_scores(const Json& result, const std::optional<Leg>& leg) {
  if (!result.at("unit").contains("class_scores") || trains_in_round(leg)) return false;
  const auto is_share = [](const Json& value) { return value.is_number() && value >= 0 && value <= 1; };
  const auto is_share_or_null = [&](const Json& value) { return value.is_null() || is_share(value); };
  require_claim(result.at("class_scores").is_object(), "its class scores are no object");
  for (const auto& [key, value] : result.at("class_scores").items()) {
    const bool is_possible = key.ends_with("_by_class")
                                 ? value.is_array() && std::all_of(value.begin(), value.end(), is_share_or_null)
                                 : is_share(value);
    require_claim(is_possible, "it has an impossible " + excerpt(key));
  }
  return true;
}

void check_epochs(const Json& result, const std::optional<Leg>& leg) {
  const Json& unit = result.at("unit");
  const Json& epochs = result.at("epochs");
  const BestEpoch best = checked_best_epoch(result);
  require_claim(result.size() == (result.at("status") == "diverged" ? 6U : 5U) +
                                     (check_class_scores(result, leg) ? 1 : 0) +
                                     (unit.contains("keep") && best.number() != 0 ? 1 : 0),
                "it has too many fields, or too few");
  const auto [least, most] = span_of_epochs(result, best, leg && leg->is_of_round());
  require_claim(epochs.is_array() && epochs.size() >= least && epochs.size() <= most,
                fmt::format("it has {} epochs, which does not fit its unit", epochs.size()));
  const std::set<std::string> sets = scored_sets(unit.at("data"), leg);
  for (const Json& epoch : epochs) {
    const auto is_as_expected = [&](const SetName& name) {
      return epoch.contains(std::string{name.key} + "loss") == sets.contains(name.key);
    };
    require_claim(epoch.contains("state") && epoch.size() == epochs.front().size() &&
                      std::ranges::all_of(kSetNames, is_as_expected),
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
  const std::optional<Leg> leg = leg_of(result);
  check_status(result, leg);
  check_epochs(result, leg);
  const ResultFile& model = files.at(std::string{kModelName});
  require_claim(result.at("model") == sha256(model.read()), model.path.string() + " does not have the result's digest");
  if (leg && (result.at("status") == "paused" || trains_in_round(leg))) {
    check_state_file(read_safetensors(model.path),
                     {leg->is_of_round() ? StateHeader::Holds::kChange : StateHeader::Holds::kRun,
                      digest_of_run(result.at("unit")), leg->until});
    return "the state has the result's digest, and is that of the leg's last step; only a second run can prove it";
  }
  const std::size_t tensors =
      check_tensors(read_safetensors(model.path), result.at("unit").at("net").get<std::string>());
  return fmt::format(
      "the model has the result's digest and the net's {} tensors; only a second run can prove its figures", tensors);
}

std::string first_difference(const Json& one, const Json& other) {
  const std::optional<Leg> leg = leg_of(one);
  const Json& ours = list_in(one.at("epochs"));
  const Json& theirs = list_in(other.at("epochs"));
  const auto [own, their] = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end());
  const std::string within = leg ? leg->text() : "";
  if (leg && leg->is_of_round()) return "in " + within;
  const bool agree_in_all = own == ours.end() && their == theirs.end();
  if (agree_in_all && one.at("status") == "done") return "in the model, though all epochs agree";
  return fmt::format("in epoch {}{}{}", own - ours.begin() + 1, leg ? ", within " : "", within);
}

}  // namespace burro::train
