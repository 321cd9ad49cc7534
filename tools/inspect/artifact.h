// The files that Burro reads and writes, told apart by their contents. Each may be gzipped, except a unit.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

#include "checkpoint/frame.h"
#include "checkpoint/store.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/input_file.h"
#include "support/log.h"
#include "support/sha256.h"
#include "worker/jobs/train/state/unfinished_run.h"
#include "worker/kinds.h"
#include "workunits/result.h"
#include "workunits/train/stored_model.h"
#include "workunits/train/weights/hugging_face.h"
#include "workunits/unit_file.h"

namespace burro::inspect {

// Calls `action`, and puts the file's name before any error about its contents.
template <typename Action>
auto naming(const std::filesystem::path& path, Action&& action) try {
  return action();
} catch (const InputError& error) {
  throw InputError{path.string() + ": " + error.what()};
} catch (const Json::exception& error) {
  throw InputError{path.string() + ": it is damaged: " + error.what()};
}

// A result may be older than the checkpoint, if the run was made longer.
inline bool holds_unfinished_run(const std::filesystem::path& folder) {
  std::error_code ignored;
  return is_side_file(folder / train::kUnfinishedName) &&
         last_write_time(folder / kResultName, ignored) <= last_write_time(folder / checkpoint::kFileName, ignored);
}

struct Artifact {
  enum class Type : std::uint8_t { kUnit, kCheckpoint, kResult, kModel, kUnfinishedRun, kOther };
  enum class Digest : std::uint8_t { kNamed, kAny };

  Type type = Type::kUnit;
  std::filesystem::path path;

  // A folder stands for its unfinished training run, or else its result, its checkpoint or its model. Throws an
  // InputError.
  static Artifact at(const std::filesystem::path& path) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
      if (holds_unfinished_run(path)) return {Type::kUnfinishedRun, path};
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
    if (first == std::string_view::npos || (text[first] != '{' && text[first] != '/')) return {Type::kOther, path};
    const bool is_result = text.size() > kMaxUnitBytes || text.find("\"format\":") != std::string_view::npos;
    return {is_result ? Type::kResult : Type::kUnit, path};
  }

  // Returns this file if it is a model, or else the model beside a result. With kNamed, its digest must match.
  [[nodiscard]] std::optional<std::filesystem::path> model(Digest wanted = Digest::kNamed) const {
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

  // These two read an artifact that is a result.
  [[nodiscard]] std::string text() const { return ResultFile{path, kMaxResultBytes}.read(); }

  [[nodiscard]] Json result() const {
    return naming(path, [bytes = text()] { return parse_result(bytes); });
  }
};

// `path` may name a model, a result that has one, the folder of a run, or a Hugging Face model's.
inline StoredModel load_stored_model(const std::filesystem::path& path) {
  if (!file_exists(path)) throw InputError{path.string() + ": there is no such file"};
  if (is_hugging_face_folder(path))
    return naming(path, [file = read_hugging_face(path)]() mutable { return StoredModel::from(std::move(file)); });
  const Artifact artifact = Artifact::at(path);
  if (artifact.type == Artifact::Type::kUnfinishedRun) {
    train::UnfinishedRun run = train::UnfinishedRun::read(path);
    log::warning("{} is not finished; this is its model {}", path.string(), run.origin_of_model);
    return naming(path, [&] { return StoredModel::from(std::move(run.model)); });
  }
  const std::optional<std::filesystem::path> model = artifact.model();
  if (!model) throw InputError{path.string() + " is no model, and no finished training run that has one"};
  return naming(*model, [file = read_safetensors(*model)]() mutable { return StoredModel::from(std::move(file)); });
}

// The folder itself, or the one that holds the file.
inline std::filesystem::path folder_of(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored) ? path : path.parent_path();
}

// False if the side files in the folder are of another model than the one that `path` stands for.
inline bool has_own_side_files(const std::filesystem::path& path) {
  return folder_of(path) == path || Artifact::at(path).type != Artifact::Type::kModel || is_model_of_its_folder(path);
}

// How the model that `path` stands for reads a table, if it does.
inline std::optional<TableColumns> columns_of(const std::filesystem::path& path, const StoredModel& model) {
  const std::filesystem::path beside = folder_of(path) / kColumnsName;
  if (!is_side_file(beside) || !has_own_side_files(path)) return std::nullopt;
  const TableColumns columns = TableColumns::read(beside);
  return columns.input_count() == model.input().size() ? std::optional{columns} : std::nullopt;
}

}  // namespace burro::inspect
