// A BOINC project's own programs and settings.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>
#include <vector>

#include "server/boinc/database.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "worker/boinc/install/xml_file.h"

namespace burro::server {

// Whether BOINC's make_project has made this folder.
inline bool is_boinc_project(const std::filesystem::path& root) {
  return file_exists(root / "config.xml") && file_exists(root / "bin" / "create_work");
}

inline void require_boinc_project(const std::filesystem::path& root) {
  if (is_boinc_project(root)) return;
  throw InputError{fmt::format("{} is no BOINC project: it lacks config.xml or bin/create_work", root.string())};
}

inline BoincDatabase required_database(const std::filesystem::path& root) {
  require_boinc_project(root);
  std::optional<BoincDatabase> database = BoincDatabase::of(root);
  if (!database) throw InputError{fmt::format("{} names no database in <db_name>", (root / "config.xml").string())};
  return std::move(*database);
}

// Runs a program of the project's `bin`, and gives what it printed. Throws a DiskError with that if it fails.
inline std::string run_tool(const std::filesystem::path& root, std::vector<std::string> words,
                            const std::filesystem::path& input = "/dev/null") {
  words.front() = (root / "bin" / words.front()).string();
  const system::Ending ending = system::run_program({words, root, input});
  if (!ending.succeeded) throw DiskError{"run", words.front(), trimmed(ending.output)};
  return ending.output;
}

// Runs a program that is on the path. Words of the form NAME=value before it are added to its environment.
inline system::Ending run_command(std::vector<std::string> words, const std::filesystem::path& folder = ".",
                                  const std::filesystem::path& input = "/dev/null") {
  words.insert(words.begin(), "/usr/bin/env");
  return system::run_program({words, folder, input});
}

// Where a script that fails gives the cause.
inline std::string last_line_of(const std::string& output) {
  const std::string text = trimmed(output);
  return trimmed(text.substr(text.rfind('\n') + 1));
}

// Writes the file only if its contents have changed.
inline void save_settings(const install::XmlFile& file) {
  if (file.has_changed()) write_file(file.path(), file.text());
}

}  // namespace burro::server
