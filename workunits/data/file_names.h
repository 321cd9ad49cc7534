// Wherever a unit names a data file, a list of files or a pattern may stand.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "workunits/json.h"
#include "workunits/locate.h"

namespace burro {

inline constexpr std::size_t kMaxJoinedFiles = 4096;
inline constexpr std::array kSampleFileKeys{"x",      "y",    "holdout_x",    "holdout_y", "test_x",
                                            "test_y", "text", "holdout_text", "tokens",    "holdout_tokens"};

// The files of one key, in the order in which they are joined. None if the key is absent.
struct FileNames {
  std::vector<std::string> names;

  bool operator==(const FileNames&) const = default;
  explicit operator bool() const { return !names.empty(); }
  // As in "a.npy", or "a.npy joined with 3 more".
  [[nodiscard]] std::string text() const;

  static FileNames parse(const Json& data, std::string_view key);
};

// The key's value or, if that is a list, its items. Refuses an empty list, and one that is too long.
Json listed_files(const Json& data, std::string_view key);
// Refuses a value that is no name of a file.
std::string checked_file_name(const Json& value, std::string_view key);

// The files that fit a pattern with *, ? or [a-z], in the order of their names, with 2 before 10. A name without those
// marks, or one that a file really has, stands for itself. Throws an InputError if no file fits.
std::vector<std::string> files_that_fit(const std::string& pattern, const Locate& locate);

// Returns a unit's `data` with each pattern replaced by what `expand` makes of it.
Json with_patterns_expanded(Json data, const std::function<std::vector<std::string>(const std::string&)>& expand);

}  // namespace burro
