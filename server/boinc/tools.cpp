#include "server/boinc/tools.h"

#include <fmt/core.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace burro::server {

void require_boinc_project(const std::filesystem::path& root) {
  if (file_exists(root / "config.xml") && file_exists(root / "bin" / "create_work")) return;
  throw InputError{fmt::format("{} is no BOINC project: it lacks config.xml or bin/create_work", root.string())};
}

std::string run_tool(const std::filesystem::path& root, std::vector<std::string> words,
                     const std::filesystem::path& input) {
  words.front() = (root / "bin" / words.front()).string();
  const system::Ending ending = system::run_program({words, root, input});
  if (!ending.succeeded) throw DiskError{"run", words.front(), trimmed(ending.output)};
  return ending.output;
}

void save_settings(const install::XmlFile& file) {
  if (file_exists(file.path()) && install::XmlFile{file.path(), file.root().name()}.text() == file.text()) return;
  write_file(file.path(), file.text());
}

}  // namespace burro::server
