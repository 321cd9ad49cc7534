#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"
#include "workunits/collatz_unit.h"
#include "workunits/exact_json.h"
#include "workunits/json.h"

namespace burro {

inline constexpr std::uint64_t kMaxUnitBytes = 1 << 20;

// Reads the JSON object of a unit file, or of a name that stands for a unit if there is no such file.
// Throws an InputError with the cause; the caller adds the path.
inline Json read_unit_file(const std::filesystem::path& path) try {
  // A folder may have the unit's name, because an earlier run put its checkpoints there.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    if (auto named = collatz_unit_from_name(path.string())) return *named;
  }
  const std::string text = read_file(path, kMaxUnitBytes);
  if (trimmed(text).empty()) throw InputError{"the file is empty"};
  // The JSON parser would take a zero byte for the end of the text.
  if (text.find('\0') != std::string::npos) {
    throw InputError{"the file holds zero bytes, as UTF-16 text does; save it as UTF-8"};
  }
  Json unit = parse_exact_json(text);
  if (!unit.is_object()) throw InputError{R"(expected a JSON object, as in {"kind": ...})"};
  unit.erase("$schema");  // Only editors use this key.
  return unit;
} catch (const DiskError& error) {
  if (is_passing(error.code())) throw UnavailableError{fmt::format("{}: {}", path.string(), error.cause())};
  throw InputError{error.cause()};
}

}  // namespace burro
