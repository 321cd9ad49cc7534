#include "tools/inspect/artifact.h"

#include "checkpoint/frame.h"
#include "checkpoint/store.h"
#include "support/files.h"
#include "support/input_file.h"
#include "support/log.h"
#include "support/sha256.h"
#include "workunits/result.h"
#include "workunits/unit_file.h"

namespace burro::inspect {

Artifact Artifact::at(const std::filesystem::path& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    std::vector<std::string> names{std::string{kResultName}, std::string{checkpoint::kFileName}};
    for (const auto& output : other_outputs_of_all_kinds()) names.push_back(output.first);
    for (const std::string& name : names) {
      if (const auto file = plain_or_gzipped(path / name); file_exists(file)) return at(file);
    }
    throw InputError{path.string() + " holds no result, checkpoint or model"};
  }
  if (!file_exists(path)) return {Type::kUnit, path};  // a name may stand for one
  InputFile file{path, path.string()};
  const std::string_view head = file.peek(9);
  if (head.starts_with(checkpoint::kMagic)) return {Type::kCheckpoint, path};
  // A model begins with the length of its header, in 64 bits, and then that header.
  if (head.ends_with(std::string_view{"\0\0\0\0{", 5})) return {Type::kModel, path};
  const std::string_view text = file.peek(kMaxUnitBytes + 1);
  const std::size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (first == std::string_view::npos || (text[first] != '{' && text[first] != '/')) {
    file.fail(
        "it is no unit in UTF-8, and no checkpoint, result or model. To see a data file, show a unit that names it");
  }
  const bool is_result = text.size() > kMaxUnitBytes || text.find("\"format\":") != std::string_view::npos;
  return {is_result ? Type::kResult : Type::kUnit, path};
}

std::string Artifact::text() const { return ResultFile{path, kMaxResultBytes}.read(); }

Json Artifact::result() const {
  return naming(path, [bytes = text()] { return parse_result(bytes); });
}

std::optional<std::filesystem::path> Artifact::model(Digest wanted) const {
  if (type != Type::kResult) return type == Type::kModel ? std::optional{path} : std::nullopt;
  for (const auto& [name, digest_key] : other_outputs_of_all_kinds()) {
    const ResultFile beside{plain_or_gzipped(path.parent_path() / name), kMaxOtherOutputBytes};
    const Json digest = file_exists(beside.path) ? result().value(digest_key, Json{}) : Json{};
    if (digest.is_null()) continue;
    if (wanted == Digest::kAny || digest == sha256(beside.read())) return beside.path;
    log::warning("{} is not the model of {}", beside.path.string(), path.string());
  }
  return std::nullopt;
}

StoredModel load_stored_model(const std::filesystem::path& path) {
  if (!file_exists(path)) throw InputError{path.string() + ": there is no such file"};
  const std::optional<std::filesystem::path> model = Artifact::at(path).model();
  if (!model) throw InputError{path.string() + " is no model, and no finished training run that has one"};
  return naming(*model, [file = read_safetensors(*model)] { return StoredModel::from(file); });
}

}  // namespace burro::inspect
