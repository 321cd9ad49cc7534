// Reads a result, and the files that go with it. They may come from a stranger.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/input_file.h"
#include "support/text.h"
#include "workunits/json.h"
#include "workunits/result.h"

namespace burro {

inline constexpr std::string_view kResultName = "result.json";
inline constexpr std::uint64_t kMaxOtherOutputBytes = checkpoint::kMaxStateBytes;  // each is made from the last state

// A result or a model, plain or gzipped.
struct ResultFile {
  std::filesystem::path path;
  std::uint64_t most_bytes = 0;  // once unzipped

  // Throws an InputError if the file is damaged or too long. It stops unzipping at the limit.
  [[nodiscard]] std::string read() const {
    InputFile file{path, path.string()};
    // The size on disk is limited too, since a gzip can hold any number of empty blocks.
    const bool is_swollen = std::filesystem::file_size(path) > most_bytes + most_bytes / 8;
    std::string bytes = is_swollen ? "" : file.read(most_bytes + 1);
    if (is_swollen || bytes.size() > most_bytes)
      file.fail("it is longer than the limit of " + format_bytes(most_bytes));
    return bytes;
  }
};

// Appends ".gz" to the path if only that file exists.
inline std::filesystem::path plain_or_gzipped(const std::filesystem::path& path) {
  const std::filesystem::path packed = path.string() + ".gz";
  return !file_exists(path) && file_exists(packed) ? packed : path;
}

// Maps the name of each file that goes with result.json to the key of the result that holds its SHA-256.
using OtherOutputs = std::map<std::string, std::string>;
// Maps the name of each file that goes with result.json to its path and size limit.
using ResultFiles = std::map<std::string, ResultFile>;

inline ResultFiles files_beside(const std::filesystem::path& result, const OtherOutputs& outputs) {
  ResultFiles files;
  for (const auto& [name, digest_key] : outputs)
    files[name] = {plain_or_gzipped(result.parent_path() / name), kMaxOtherOutputBytes};
  return files;
}

struct NewerResultError : InputError {
  using InputError::InputError;
};

// Every result that is read from a file passes through here. Throws an InputError if it is not a JSON object with a
// unit, and a NewerResultError if it has a format that we do not know.
inline Json parse_result(const std::string& text) {
  Json result;
  try {
    result = parse_stored_json(text);
  } catch (const InputError& error) {
    throw InputError{fmt::format("it is no result: {}", error.what())};
  }
  const bool has_format = result.contains("format") && result["format"].is_number_unsigned();
  if (has_format && result["format"] != kResultFormat) {
    throw NewerResultError{fmt::format("it has format {}, and this version of Burro reads format {}. Upgrade Burro",
                                       natural_in(result["format"]), kResultFormat)};
  }
  if (!has_format || !result.value("unit", Json{}).is_object()) {
    throw InputError{R"(it is no result: that is a JSON object with "format" and "unit")"};
  }
  return result;
}

}  // namespace burro
