// The files that Burro reads and writes, told apart by their contents. Each may be gzipped, except a unit.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

#include "support/errors.h"
#include "worker/kinds.h"
#include "workunits/train/stored_model.h"

namespace burro::inspect {

struct Artifact {
  enum class Type : std::uint8_t { kUnit, kCheckpoint, kResult, kModel };
  enum class Digest : std::uint8_t { kNamed, kAny };

  Type type = Type::kUnit;
  std::filesystem::path path;

  // A folder stands for its result, or else its checkpoint or its model. Throws an InputError.
  static Artifact at(const std::filesystem::path& path);

  // Returns this file if it is a model, or else the model beside a result. With kNamed, its digest must match.
  [[nodiscard]] std::optional<std::filesystem::path> model(Digest wanted = Digest::kNamed) const;

  // These two read an artifact that is a result.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Json result() const;
};

// `path` may name a model, or a result or folder that has one.
StoredModel load_stored_model(const std::filesystem::path& path);

// Calls `action`, and puts the file's name before any error about its contents.
template <typename Action>
auto naming(const std::filesystem::path& path, const Action& action) try {
  return action();
} catch (const InputError& error) {
  throw InputError{path.string() + ": " + error.what()};
} catch (const Json::exception& error) {
  throw InputError{path.string() + ": it is damaged: " + error.what()};
}

}  // namespace burro::inspect
