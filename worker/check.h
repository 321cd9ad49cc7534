// Judges a result that may come from a stranger.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/opencl/target.h"
#include "support/errors.h"
#include "workunits/json.h"

namespace burro {

// Says what is wrong with a result.
struct WrongResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require_claim(bool holds, const std::string& complaint) {
  if (!holds) throw WrongResult{complaint};
}

// A result or a model, plain or gzipped.
struct ResultFile {
  std::filesystem::path path;
  std::uint64_t most_bytes = 0;  // once unzipped

  // Throws an InputError, having unzipped no more than the limit.
  [[nodiscard]] std::string read() const;
};

// The path, or with ".gz" after it if only that exists.
std::filesystem::path plain_or_gzipped(const std::filesystem::path& path);

// Those that go with result.json, by their names.
using ResultFiles = std::map<std::string, ResultFile>;
ResultFiles files_beside(const std::filesystem::path& result, const std::vector<std::string>& names);

struct NewerResultError : InputError {
  using InputError::InputError;
};

// Every result that is read from a file passes through here. Throws an InputError if it is not a JSON object with a
// unit, and a NewerResultError if it has a format that we do not know.
Json parse_result(const std::string& text);

// Checks all that needs no search or training, and says what that was. Throws a WrongResult.
std::string check_result(const Json& result, const std::string& text, const ResultFiles& files);

// Recomputes so many parts of a checked result, chosen by the system's own randomness, and says which. Throws a
// WrongResult, or an InputError if results of this kind have no such parts.
std::string audit_result(const Json& result, std::uint64_t parts, const Target& target);

}  // namespace burro
