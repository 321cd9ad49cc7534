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

  // Throws an InputError, having unzipped no more than the limit.
  [[nodiscard]] std::string read() const;
};

// The path, or with ".gz" after it if only that exists.
std::filesystem::path plain_or_gzipped(const std::filesystem::path& path);

// The files that go with result.json, by their names: the key of the result that holds each one's SHA-256.
using OtherOutputs = std::map<std::string, std::string>;
// The same files: where each one is.
using ResultFiles = std::map<std::string, ResultFile>;
ResultFiles files_beside(const std::filesystem::path& result, const OtherOutputs& outputs);

struct NewerResultError : InputError {
  using InputError::InputError;
};

// Every result that is read from a file passes through here. Throws an InputError if it is not a JSON object with a
// unit, and a NewerResultError if it has a format that we do not know.
Json parse_result(const std::string& text);

}  // namespace burro
