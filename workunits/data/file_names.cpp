#include "workunits/data/file_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/scanner.h"

namespace burro {
namespace {

bool is_file_pattern(std::string_view name) { return name.find_first_of("*?[") != std::string_view::npos; }

// The length of the pattern's first mark or letter if that fits this letter, and else 0.
std::size_t fitting_start(std::string_view pattern, char letter) {
  const std::size_t end = pattern.starts_with('[') ? pattern.find(']') : std::string_view::npos;
  if (end == std::string_view::npos) return pattern.starts_with('?') || pattern.starts_with(letter) ? 1 : 0;
  for (std::size_t i = 1; i < end; ++i) {
    const char least = pattern[i];
    if (i + 2 < end && pattern[i + 1] == '-') i += 2;
    if (letter >= least && letter <= pattern[i]) return end + 1;
  }
  return 0;
}

// After a mismatch, the last star takes one letter more. As in a shell, no mark fits the dot of a hidden file.
bool fits_pattern(std::string_view name, std::string_view pattern) {
  if (name.starts_with('.') && !pattern.starts_with('.')) return false;
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = {name, pattern};
    } else if (const std::size_t length = fitting_start(pattern, name.front()); length != 0) {
      name.remove_prefix(1);
      pattern.remove_prefix(length);
    } else if (after_star) {
      after_star->first.remove_prefix(1);
      std::tie(name, pattern) = *after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

// The name itself settles ties.
std::string natural_sort_key(const std::string& name) { return with_digits_padded(name, 32) + '\0' + name; }

}  // namespace

std::string FileNames::text() const {
  return names.size() == 1 ? names.front() : fmt::format("{} joined with {} more", names.at(0), names.size() - 1);
}

Json listed_files(const Json& data, std::string_view key) {
  const Json* value = find_field(data, key);
  if (value == nullptr) return Json::array();
  if (!value->is_array()) return Json::array({*value});
  if (value->empty() || value->size() > kMaxJoinedFiles)
    throw InputError{fmt::format(R"("{}" names {} files, and may name 1 to {})", key, value->size(), kMaxJoinedFiles)};
  return *value;
}

std::string checked_file_name(const Json& value, std::string_view key) {
  constexpr std::size_t kLongest = 4096;
  std::string name = text_field({{key, value}}, key).value_or("");
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  if (name.empty() || name.size() > kLongest || std::ranges::any_of(name, is_control))
    throw InputError{fmt::format("\"{}\": {} is no file name", key, excerpt(name))};
  return name;
}

FileNames FileNames::parse(const Json& data, std::string_view key) {
  FileNames files;
  for (const Json& item : listed_files(data, key)) files.names.push_back(checked_file_name(item, key));
  return files;
}

std::vector<std::string> files_that_fit(const std::string& pattern, const Locate& locate) {
  std::error_code ignored;
  if (!is_file_pattern(pattern) || exists(locate(pattern), ignored)) return {pattern};
  std::vector<std::filesystem::path> paths(1);
  for (const std::filesystem::path& part : std::filesystem::path{pattern}) {
    for (const std::filesystem::path& folder : std::exchange(paths, {})) {
      if (!is_file_pattern(part.string())) {
        paths.push_back(folder / part);
        continue;
      }
      const std::filesystem::path within = absolute(locate((folder / "_").string())).parent_path();
      for (const std::filesystem::path& entry : std::filesystem::directory_iterator{within, ignored}) {
        if (fits_pattern(entry.filename().string(), part.string())) paths.push_back(folder / entry.filename());
      }
    }
  }
  std::vector<std::string> names;
  for (const std::filesystem::path& path : paths) {
    if (is_regular_file(locate(path.string()), ignored)) names.push_back(path.generic_string());
  }
  if (names.empty()) throw InputError{fmt::format("no file fits the pattern {}", pattern)};
  std::ranges::sort(names, {}, natural_sort_key);
  return names;
}

Json with_patterns_expanded(Json data, const std::function<std::vector<std::string>(const std::string&)>& expand) {
  for (const char* key : kSampleFileKeys) {
    if (!data.is_object() || find_field(data, key) == nullptr) continue;
    Json files = Json::array();
    for (const Json& item : listed_files(data, key)) {
      if (!item.is_string() || !is_file_pattern(item.get_ref<const std::string&>())) {
        files.push_back(item);
        continue;
      }
      for (const std::string& name : expand(checked_file_name(item, key))) files.push_back(name);
    }
    data[key] = files.size() == 1 ? files.front() : files;
  }
  return data;
}

}  // namespace burro
