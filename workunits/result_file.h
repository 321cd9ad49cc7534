// Reads a result, and the files that go with it. They may come from a stranger.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "workunits/json.h"

namespace burro {

inline constexpr std::string_view kResultName = "result.json";
inline constexpr std::uint64_t kMaxOtherOutputBytes = checkpoint::kMaxStateBytes;  // each is made from the last state

// A result or a model, plain or gzipped.
struct ResultFile {
  std::filesystem::path path;
  std::uint64_t most_bytes = 0;  // once unzipped

  // Throws an InputError if the file is damaged or too long. It stops unzipping at the limit.
  [[nodiscard]] std::string read() const;
};

// Appends ".gz" to the path if only that file exists.
std::filesystem::path plain_or_gzipped(const std::filesystem::path& path);

// Maps the name of each file that goes with result.json to the key of the result that holds its SHA-256.
using OtherOutputs = std::map<std::string, std::string>;
// Maps the name of each file that goes with result.json to its path and size limit.
using ResultFiles = std::map<std::string, ResultFile>;
ResultFiles files_beside(const std::filesystem::path& result, const OtherOutputs& outputs);

struct NewerResultError : InputError {
  using InputError::InputError;
};

// Every result that is read from a file passes through here. Throws an InputError if it is not a JSON object with a
// unit, and a NewerResultError if it has a format that we do not know.
Json parse_result(const std::string& text);

}  // namespace burro
