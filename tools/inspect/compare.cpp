#include "tools/inspect/compare.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "checkpoint/frame.h"
#include "support/files.h"
#include "tools/explain/explainer.h"
#include "tools/inspect/tensor_statistics.h"
#include "workunits/result.h"

namespace burro::inspect {
namespace {

std::string shape_or_none(const ModelFile& model, const std::string& name) {
  return model.tensors.contains(name) ? fmt::format("({})", fmt::join(model.tensors.at(name).shape, ", ")) : "none";
}

Comparison compare_models(const std::filesystem::path& one_path, const std::filesystem::path& other_path) {
  const ModelFile one = read_safetensors(one_path);
  const ModelFile other = read_safetensors(other_path);
  if (ResultFile{one_path, checkpoint::kMaxStateBytes}.read() ==
      ResultFile{other_path, checkpoint::kMaxStateBytes}.read())
    return {true};
  Section tensors{"tensors",
                  {"name", "dot", "cosine", "euclidean", "squared", "hamming", "hamming_similarity", "differing_bits"}};
  Section misfits{"tensors_of_other_shapes", {"name", "in_a", "in_b"}};
  std::set<std::string> names;
  for (const ModelFile* model : {&one, &other}) {
    for (const auto& entry : model->tensors) names.insert(entry.first);
  }
  for (const std::string& name : names) {
    if (shape_or_none(one, name) != shape_or_none(other, name)) {
      misfits.rows.push_back({name, shape_or_none(one, name), shape_or_none(other, name)});
      continue;
    }
    const std::vector<float>& values = one.tensors.at(name).values;
    const Similarity similarity = similarity_of(values, other.tensors.at(name).values);
    tensors.rows.push_back(
        {name, similarity.dot, similarity.cosine ? Json(*similarity.cosine) : Json{},
         std::sqrt(similarity.squared_distance), similarity.squared_distance, similarity.differing_values,
         1 - static_cast<double>(similarity.differing_values) / std::max(static_cast<double>(values.size()), 1.0),
         similarity.differing_bits});
  }
  const std::set<std::string> keys = keys_that_differ(one.metadata, other.metadata);
  return {false,
          {{facts("models", {{"metadata_that_differs", keys.empty() ? Json{} : Json(keys)}}), misfits, tensors}}};
}

Comparison compare_results(const Artifact& one, const Artifact& other) {
  const Json a = one.result();
  const Json b = other.result();
  if (one.text() == other.text()) return {true};
  return naming(fmt::format("{} or {}", one.path.string(), other.path.string()), [&] {
    const std::set<std::string> of_units = keys_that_differ(a.at("unit"), b.at("unit"));
    const std::set<std::string> fields = keys_that_differ(a, b);
    Explanation differences{{facts(
        "results", {{"fields_that_differ", fields.empty() ? Json("none; only the layout of the text") : Json(fields)},
                    {"units_differ_in", of_units.empty() ? Json{} : Json(of_units)}})}};
    differences.append(explainer_of(kind_of(a)).find_first_difference(a, b));
    return Comparison{false, differences};
  });
}

}  // namespace

Comparison compare(const Artifact& one, const Artifact& other) {
  for (const Artifact* artifact : {&one, &other}) {
    if (artifact->type == Artifact::Type::kResult || artifact->type == Artifact::Type::kModel) continue;
    throw InputError{artifact->path.string() +
                     (file_exists(artifact->path) ? " is no result and no model" : ": there is no such file")};
  }
  const bool are_results = one.type == Artifact::Type::kResult && other.type == Artifact::Type::kResult;
  // Digests are ignored here, since an operator may be looking for a model that does not match its result.
  const std::optional<std::filesystem::path> one_model = one.model(Artifact::Digest::kAny);
  const std::optional<std::filesystem::path> other_model = other.model(Artifact::Digest::kAny);
  Comparison comparison = are_results ? compare_results(one, other) : Comparison{true};
  if (one_model && other_model) {
    Comparison of_models = compare_models(*one_model, *other_model);
    comparison.is_same = comparison.is_same && of_models.is_same;
    comparison.differences.append(std::move(of_models.differences));
  } else if (!are_results) {
    throw InputError{(one_model ? other : one).path.string() + " has no model beside it to compare"};
  }
  return comparison;
}

}  // namespace burro::inspect
