#include "server/boinc/web_pages.h"

#include <boost/algorithm/string/replace.hpp>

#include "server/boinc/templates.h"
#include "server/boinc/tools.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestPage = 1 << 20;

std::string php_string(std::string text) {
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "'", "\\'");
  return "'" + text + "'";
}

}  // namespace

void configure_new_web_site(const fs::path& root, const std::string& title) {
  const fs::path path = root / "html/project/project.inc";
  const TemplateValues constants{
      {"PROJECT", php_string(title)},
      {"COPYRIGHT_HOLDER", php_string(title)},
      {"APP_SELECT_PREFS", "true"},    // volunteers choose between searches and training
      {"USE_STOPFORUMSPAM", "false"},  // it would send each new volunteer's addresses to another site
  };
  const std::string text =
      replaced(read_file(path, kLargestPage), R"(\ndefine ?\(['"](\w+)['"],.*\);)", [&](const std::smatch& line) {
        return constants.contains(line[1]) ? fmt::format("\ndefine('{}', {});", line.str(1), constants.at(line[1]))
                                           : line.str();
      });
  // That call would show PHP's errors, with paths and queries, to every visitor.
  write_file(path, boost::replace_all_copy(text, "\ndisplay_errors();", "\n// display_errors();"));
}

}  // namespace burro::server
