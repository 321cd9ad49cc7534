#include "workunits/train/parse/start.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/errors.h"
#include "support/input_file.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/side_file.h"
#include "workunits/train/parse/start_fit.h"
#include "workunits/train/weights/hugging_face.h"
#include "workunits/train/weights/module_order.h"
#include "workunits/train/weights/run_folder.h"

namespace burro {
namespace {

// A bare word that names no file may be a mistyped rule.
std::filesystem::path located_start(const std::string& name, const Locate& locate) try {
  std::filesystem::path path = locate(name);
  if (std::error_code ignored; !exists(path, ignored)) static_cast<void>(InputFile{path, path.string()});
  return path;
} catch (const InputError& error) {
  if (name.find_first_of("./") != std::string::npos) throw;
  throw InputError{fmt::format("{}; if no file is meant, {}", error.what(), suggestion(name, initialization_names()))};
}

void read_start_files(Start& start, const Locate& locate, Edition edition) {
  const std::filesystem::path named = located_start(start.name, locate);
  if (is_hugging_face_folder(named)) {
    start.file = read_hugging_face(named);
    return;
  }
  const std::filesystem::path path = checked_model_in(named, edition);
  start.file = read_safetensors(path);
  if (start.file.metadata.contains("state_of"))
    throw InputError{fmt::format(R"({} is the state at the end of a leg; go on from it with "leg")", path.string())};
  start.columns = columns_beside(path);
}

TensorMatching parse_matching(const Json& init, const nn::Graph& net, Edition edition) {
  TensorMatching matching{.fresh = layers_named(find_field(init, "fresh"), net), .edition = edition};
  const Json* match = find_field(init, "match");
  matching.goes_by_order =
      (match != nullptr && match->is_object()) || choice_field(init, "match", {"name", "order"}) == 1;
  if (match == nullptr || !match->is_object()) return matching;
  for (const auto& item : match->items()) {
    matching.modules[layer_named(item.key(), net)] = text_field(*match, item.key()).value_or("");
  }
  return matching;
}

}  // namespace

std::optional<TableColumns> columns_beside(const std::filesystem::path& model) {
  const std::filesystem::path beside = model.parent_path() / kColumnsName;
  if (!is_side_file(beside) || !is_model_of_its_folder(model)) return std::nullopt;
  return TableColumns::read(beside);
}

nn::Initialization initialization_called(const std::string& text) {
  const std::vector<std::string_view> names = initialization_names();
  static_assert(static_cast<int>(nn::Initialization::kFile) == 3, "any other text is a file");
  return static_cast<nn::Initialization>(std::find(names.begin(), names.end(), lower_case(trimmed(text))) -
                                         names.begin());
}

Start Start::parse(const Json& typed, const TrainUnit& unit, const Locate& locate) {
  const Json* init = find_field(typed, "init");
  Start start;
  if (init != nullptr && init->is_object()) {
    require_known_keys(*init, {"from", "fresh", "match", "statistics", "adapt"});
    start = {.initialization = nn::Initialization::kFile,
             .name = text_field(*init, "from").value_or(""),
             .matching = parse_matching(*init, unit.net, unit.edition),
             .keeps_statistics = flag_field(*init, "statistics"),
             .adapts = flag_field(*init, "adapt").value_or(false)};
    if (start.name.empty()) throw InputError{R"("from" must name a model, or the folder of a run)"};
  } else if (init != nullptr) {
    if (!init->is_string()) throw InputError{R"(expected text in quotes, or an object with "from")"};
    start.name = init->get<std::string>();
    start.initialization = initialization_called(start.name);
  }
  if (start.initialization == nn::Initialization::kFile) read_start_files(start, locate, unit.edition);
  return start;
}

void Start::apply_to(TrainUnit& unit, const Json& typed) && {
  unit.initialization = initialization;
  if (initialization != nn::Initialization::kFile) return;
  // Only Burro's own metadata is read.
  const bool is_ours = file.metadata.contains("net") && file.metadata.contains("input_shape");
  const ModelMetadata earlier = is_ours ? ModelMetadata::read(file.metadata) : ModelMetadata{};
  unit.fresh = matching.fresh;
  if (matching.goes_by_order) matching.prefixes = modules_by_order(unit.net, file.tensors, matching);
  try {
    unit.start = tensors_for(unit.net, std::move(file), matching);
  } catch (const InputError& error) {
    if (columns && unit.data.columns && !begins_fresh(unit) &&
        columns->input_count() != unit.data.columns->input_count()) {
      throw InputError{fmt::format("the table of {} made {} inputs, and this one makes {}; {}", excerpt(name),
                                   columns->input_count(), unit.data.columns->input_count(), kTakeItsColumns)};
    }
    throw InputError{fmt::format(R"(in {}, {}. In an object with "from", "fresh" names layers that start anew{})",
                                 excerpt(name), error.what(),
                                 matching.goes_by_order ? "" : R"(, and "match": "order" ignores the names)")};
  }
  if (keeps_statistics.value_or(false) && !is_ours)
    throw InputError{fmt::format(R"(Burro did not write {}, so it holds no "statistics")", excerpt(name))};
  if (is_ours) fit_to_start(typed, *this, earlier, unit);
}

}  // namespace burro
