#include "tools/explain/training.h"

#include "nn/graph/layer_type.h"
#include "support/text.h"
#include "tools/charts/learning_curve.h"
#include "tools/explain/explainer.h"
#include "worker/jobs/train/kind.h"
#include "worker/jobs/train/state/metrics.h"

namespace burro::train {
namespace {

Json epoch_or_null(const Json& result, std::size_t index) {
  return index < result.at("epochs").size() ? result.at("epochs")[index] : Json{};
}

Explanation explain_unit(const Unit& runnable) {
  const TrainingSetup& setup = setup_of(runnable);
  const TrainUnit& unit = setup.unit;
  const BatchSchedule& batches = setup.batches;
  return {{facts("unit", {{"kind", TrainUnit::kKind},
                          {"input", unit.data.train.x.shape.text()},
                          {"classes", unit.data.classes() > 0 ? Json(unit.data.classes()) : Json{}},
                          {"training_samples", batches.samples(kTraining)},
                          {"holdout_samples", batches.samples(kHoldout)},
                          {"test_samples", batches.samples(kTest)},
                          {"batch", unit.batch},
                          {"epochs", batches.epochs()},
                          {"steps", batches.steps()},
                          {"leg", unit.leg ? Json(unit.leg->text()) : Json{}},
                          {"parameters", unit.net.parameter_count()},
                          {"layers_in_8_bits", layers_in_8_bits(unit.net, unit.arithmetic)},
                          {"device_memory_bytes", setup.plan(/*streams=*/false).buffers.total_bytes()},
                          {"with_samples_streamed_bytes", setup.plan(/*streams=*/true).buffers.total_bytes()}}),
           layers_of(unit.net)}};
}

Section class_scores_of(const Json& result) {
  constexpr std::string_view kEnding = "_by_class";
  const Json scores = result.value("class_scores", Json::object());
  const Json& unit = result.at("unit");
  const Json names =
      unit.contains("masks") ? unit.at("masks").at("classes") : unit.at("data").value("class_names", Json::array());
  Section table{"class_scores", {"class"}};
  Json means = Json::array({"mean"});
  for (const auto& [key, list] : scores.items()) {
    if (!key.ends_with(kEnding)) continue;
    means.push_back(scores.value(table.columns.emplace_back(key.substr(0, key.size() - kEnding.size())), Json{}));
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (i == table.rows.size()) table.rows.push_back(Json::array({i < names.size() ? names[i] : Json(i)}));
      table.rows[i].push_back(list.at(i));
    }
  }
  if (!table.rows.empty()) table.rows.push_back(std::move(means));
  return table;
}

Explanation explain_result(const Json& result) {
  const Json& unit = result.at("unit");
  const Json& epochs = result.at("epochs");
  const std::optional<Leg> leg = leg_of(result);
  Explanation explanation{{facts("result", {{"kind", TrainUnit::kKind},
                                            {"net", unit.at("net")},
                                            {"arithmetic", unit.value("arithmetic", Json{})},
                                            {"leg", leg ? Json(leg->text()) : Json{}},
                                            {"status", result.at("status")},
                                            {"diverged_step", result.value("diverged_step", Json{})},
                                            {"epochs", epochs.size()},
                                            {"best_epoch", result.value("best_epoch", Json{})},
                                            {"model_digest", result.value("model", Json{})}})}};
  Section table{"epochs", {"epoch"}};
  for (const std::string metric : {"loss", "accuracy", "psnr"}) {
    Chart chart{.title = metric == "psnr"   ? "PSNR"
                         : metric == "loss" ? "Loss"
                                            : "Accuracy",
                .x_label = "epoch",
                .y_label = metric == "psnr" ? "dB" : metric};
    for (const auto& [set, prefix, title] : kSetNames) {
      Series curve = learning_curve(result, prefix + metric, lower_case(title));
      if (curve.points.empty()) continue;
      table.columns.push_back(prefix + metric);
      chart.series.push_back(std::move(curve));
    }
    if (!chart.series.empty()) explanation.charts.push_back(std::move(chart));
  }
  for (const Json& epoch : epochs) {
    Json row = Json::array({table.rows.size() + 1});
    for (std::size_t i = 1; i < table.columns.size(); ++i) row.push_back(epoch.at(table.columns[i]));
    table.rows.push_back(std::move(row));
  }
  explanation.sections.push_back(std::move(table));
  if (Section scores = class_scores_of(result); !scores.rows.empty()) explanation.sections.push_back(std::move(scores));
  return explanation;
}

Explanation explain_state(std::string_view state) {
  const std::optional<History> history = Snapshot::history_in(state);
  if (!history) return {};
  return {{facts("state", {{"kind", TrainUnit::kKind},
                           {"epochs_finished", history->epochs.size()},
                           {"batches_and_epoch_ends", history->passes_done},
                           {"diverged_step", history->diverged_step != 0 ? Json(history->diverged_step) : Json{}}})}};
}

std::string summarize(const Json& result) {
  std::string text = summary_line("Net", result.at("unit").at("net").get<std::string>());
  if (const std::optional<Leg> leg = leg_of(result)) text += summary_line("Leg", leg->text());
  text += summary_line(
      "Status", result.at("status") != "diverged"
                    ? result.at("status").get<std::string>()
                    : fmt::format("diverged at step {}: a value was not finite. Try a lower rate, or scale the data",
                                  natural_in(result.at("diverged_step"))));
  const Json& epochs = result.at("epochs");
  const std::size_t kept = result.value("best_epoch", epochs.size());
  text += summary_line("Epochs",
                       result.contains("best_epoch")
                           ? fmt::format("{}; the model and these figures are of the best, {}", epochs.size(), kept)
                           : std::to_string(epochs.size()));
  for (const SetName& name : kSetNames) {
    const auto metric = [&](const std::string& key) -> std::optional<float> {
      if (epochs.empty() || !epochs.at(kept - 1).contains(name.key + key)) return std::nullopt;
      return epochs.at(kept - 1).at(name.key + key).get<float>();
    };
    if (const auto loss = metric("loss"))
      text += summary_line(name.title, metrics_text(nn::Metrics{*loss, metric("accuracy"), metric("psnr")}));
  }
  text += summary_line(result.at("status") == "paused" ? "State" : "Model",
                       "SHA-256 " + result.at("model").get<std::string>());
  return text;
}

// Epochs can be matched between any two runs.
Explanation find_first_difference(const Json& one, const Json& other) {
  if (!one.contains("epochs") || !other.contains("epochs")) return {};
  for (std::size_t i = 0; i < std::max(one.at("epochs").size(), other.at("epochs").size()); ++i) {
    if (epoch_or_null(one, i) == epoch_or_null(other, i)) continue;
    return {{facts("parting",
                   {{"first_epoch", i + 1}, {"in_a", epoch_or_null(one, i)}, {"in_b", epoch_or_null(other, i)}})}};
  }
  return {};
}

}  // namespace

Json layers_in_8_bits(const nn::Graph& net, nn::Arithmetic arithmetic) {
  Json names;
  for (std::size_t i = 0; const nn::ElementType type : nn::operand_types(net, arithmetic)) {
    if (type == nn::ElementType::kI8x4) names.push_back(net.layers()[i].name);
    ++i;
  }
  return names;
}

Section layers_of(const nn::Graph& net) {
  Section section{"layers", {"name", "layer", "takes", "output", "parameters", "multiply_adds", "memory_bytes"}};
  for (const nn::Layer& layer : net.layers()) {
    Json inputs;  // stays empty for a layer that only takes the output of the row above
    for (const nn::ValueId value : layer.inputs) {
      if (layer.inputs != std::vector{section.rows.size()})
        inputs.push_back(value == 0 ? "input" : net.layers()[value - 1].name);
    }
    section.rows.push_back({layer.name, nn::layer_text(layer), inputs, layer.output.text(), nn::parameter_count(layer),
                            layer.type->multiply_adds(layer), sizeof(float) * layer.output.size()});
  }
  return section;
}

}  // namespace burro::train

burro::Explainer burro::training_explainer() {
  using namespace train;
  return {TrainUnit::kKind, explain_unit, explain_state, explain_result, summarize, find_first_difference};
}
