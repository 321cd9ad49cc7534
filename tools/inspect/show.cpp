#include "tools/inspect/show.h"

#include <fmt/format.h>

#include "checkpoint/frame.h"
#include "support/input_file.h"
#include "support/log.h"
#include "tools/explain/explainer.h"
#include "tools/explain/training.h"
#include "tools/inspect/tensor_statistics.h"
#include "workunits/result.h"

namespace burro::inspect {
namespace {

Explanation explain_unit_file(const std::filesystem::path& path) {
  const std::unique_ptr<Unit> unit = load_unit(path);
  const Needs needs = unit->needs();
  Explanation explanation = explainer_of(unit->kind()).explain_unit(*unit);
  explanation.sections.push_back(facts("estimates", {{"floating_point_operations", needs.flops},
                                                     {"time_on_one_core_seconds", needs.core_seconds},
                                                     {"memory_under_boinc_bytes", needs.memory_bytes},
                                                     {"largest_checkpoint_bytes", needs.checkpoint_bytes}}));
  return explanation;
}

Explanation explain_checkpoint(const std::filesystem::path& path, const std::filesystem::path& unit_path) {
  InputFile file{path, path.string()};
  const auto blocks = [&](const ByteSink& sink) {
    for (std::uint64_t size = 0; size <= checkpoint::kMaxStateBytes && !file.peek(1).empty(); size += 1 << 20)
      sink(file.read(1 << 20));
  };
  const std::optional<checkpoint::Frame> frame = checkpoint::decode(blocks, file.most_bytes());
  if (!frame) throw InputError{path.string() + " is a damaged checkpoint; a run would fall back to the previous one"};
  Explanation explanation{{facts(
      "checkpoint",
      {{"format", frame->version}, {"unit_digest", frame->unit_digest}, {"state_bytes", frame->state->size()}})}};
  for (const Explainer& explainer : explainers()) {
    if (explanation.sections.size() == 1)
      explanation.append(naming(path, [&] { return explainer.explain_state(*frame->state); }));
  }
  if (unit_path.empty()) return explanation;
  const std::unique_ptr<Unit> unit = load_unit(unit_path, absolute(path).parent_path());
  if (unit_digest(unit->lineage(unit->canonical())) != frame->unit_digest) {
    throw InputError{fmt::format("{} is no checkpoint of {}", path.string(), unit_path.string())};
  }
  const std::unique_ptr<Job> job = unit->make_job({});
  job->restore(frame->state);
  explanation.sections.push_back(
      facts("progress", {{"percent", 100 * job->progress().fraction()}, {"position", job->position()}}));
  return explanation;
}

Explanation explain_net(const ModelFile& file) try {
  const StoredModel model = StoredModel::from(file);
  return {{facts("model", {{"net", nn::canonical_netdef(model.net)},
                           {"input", model.input().text()},
                           {"input_scale", model.input_scale ? Json(*model.input_scale) : Json{}},
                           {"standardizes", !model.inputs.means.empty()},
                           {"loss", model.loss},
                           {"classes", model.class_names.empty() ? Json{} : Json(model.class_names)},
                           {"parameters", model.net.parameter_count()},
                           {"layers_in_8_bits", train::layers_in_8_bits(model.net, model.arithmetic)}}),
           train::layers_of(model.net)}};
} catch (const InputError& error) {
  return {{facts("model", {{"problem", error.what()}})}};
}

Explanation explain_state_file(const ModelFile& file) {
  const StateHeader header = StateHeader::of(file);
  Section tensors{"tensors", {"name", "values"}};
  for (const auto& [name, tensor] : file.tensors) tensors.rows.push_back({name, tensor.values.size()});
  return {
      {facts("state_file", {{"holds", file.metadata.at("holds")}, {"step", header.step}, {"run_digest", header.run}}),
       tensors}};
}

Explanation explain_model(const ModelFile& file) {
  if (file.metadata.contains("state_of")) return explain_state_file(file);
  Section tensors{"tensors", {"name", "shape", "minimum", "maximum", "norm", "effective_rank", "singular_values"}};
  Chart weights{.title = "Weights: least, quartiles, largest"};
  Chart others{.title = "Biases and other vectors"};
  for (const auto& [name, tensor] : file.tensors) {
    if (tensor.values.empty()) continue;
    const std::array<double, 5> quartiles = quartiles_of(tensor.values);
    const std::vector<double> singular = singular_values_of(tensor);
    tensors.rows.push_back({name, fmt::format("{}", fmt::join(tensor.shape, "x")), quartiles.front(), quartiles.back(),
                            norm_of(tensor.values), singular.empty() ? Json{} : Json(effective_rank(singular)),
                            singular});
    // Running statistics are on another scale, and would flatten the rest.
    if (name.find(".running_") == std::string::npos)
      (tensor.shape.size() > 1 ? weights : others).boxes.push_back({name, quartiles});
  }
  Explanation explanation = explain_net(file);
  explanation.sections.push_back(std::move(tensors));
  for (const Chart* chart : {&weights, &others}) {
    if (!chart->boxes.empty()) explanation.charts.push_back(*chart);
  }
  return explanation;
}

// It says all that the checkpoint alone would say.
Explanation explain_unfinished_run(const std::filesystem::path& folder, const std::filesystem::path& unit_path) {
  const train::UnfinishedRun run = train::UnfinishedRun::read(folder);
  Explanation explanation = training_explainer().explain_result(run.result);
  explanation.sections.front().rows.push_back(Json::array({"percent_done", 100 * run.fraction}));
  explanation.sections.front().rows.push_back(Json::array({"model", run.origin_of_model}));
  if (const std::filesystem::path newest = folder / checkpoint::kFileName; file_exists(newest))
    explanation.append(explain_checkpoint(newest, unit_path));
  explanation.append(explain_model(run.model));
  return explanation;
}

// Without its model a result of training cannot be checked, but it can still be shown.
void warn_if_wrong(const Artifact& artifact) try {
  const Json result = artifact.result();
  const ResultFiles files = files_beside(artifact.path, kind_of(result).other_outputs);
  if (files.empty() || artifact.model()) check_result(result, artifact.text(), files);
} catch (const WrongResult& error) {
  log::warning("{} is wrong: {}", artifact.path.string(), error.what());
}

}  // namespace

InputPaths inputs_of(const Artifact& artifact, const std::filesystem::path& unit) {
  const std::filesystem::path unit_path = artifact.type == Artifact::Type::kUnit ? artifact.path : unit;
  const std::filesystem::path folder =
      artifact.type == Artifact::Type::kUnfinishedRun ? artifact.path : absolute(artifact.path).parent_path();
  InputPaths inputs = unit_path.empty() ? InputPaths{} : load_unit(unit_path, folder)->inputs;
  inputs.add(artifact.type == Artifact::Type::kUnfinishedRun ? artifact.path / checkpoint::kFileName : artifact.path);
  return inputs;
}

Explanation explain(const Artifact& artifact, const std::filesystem::path& unit) {
  if (artifact.type == Artifact::Type::kCheckpoint) return explain_checkpoint(artifact.path, unit);
  if (artifact.type == Artifact::Type::kUnfinishedRun) return explain_unfinished_run(artifact.path, unit);
  if (artifact.type == Artifact::Type::kUnit) return explain_unit_file(artifact.path);
  Explanation explanation;
  if (artifact.type == Artifact::Type::kResult) {
    explanation = naming(artifact.path,
                         [result = artifact.result()] { return explainer_of(kind_of(result)).explain_result(result); });
    warn_if_wrong(artifact);
  }
  if (const auto model = artifact.model()) explanation.append(explain_model(read_safetensors(*model)));
  return explanation;
}

}  // namespace burro::inspect
