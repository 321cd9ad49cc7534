#include "server/boinc/publisher.h"

#include <pugixml.hpp>

#include "server/boinc/privacy.h"
#include "server/project/report.h"
#include "server/project/standings.h"
#include "support/files.h"
#include "support/text.h"

namespace burro::server {
namespace {

// Elsewhere, the page's links would lead nowhere.
std::optional<std::string> title_of_web_site(const std::filesystem::path& page, const std::filesystem::path& root) {
  std::error_code missing;
  if (!equivalent(absolute(page).parent_path(), root / "html/user", missing)) return std::nullopt;
  pugi::xml_document config;
  config.load_file((root / "config.xml").c_str());
  return trimmed(config.child("boinc").child("config").child("long_name").text().as_string("this project"));
}

}  // namespace

void Publisher::publish(Project& project, const std::vector<std::string>& names) {
  constexpr int kRestPerWork = 19;
  try_to_sync_profiles(project);
  const std::optional<std::string> site = title_of_web_site(page_, project.root());
  write_file(page_, report_html(project, names, site));
  const Clock::time_point start = Clock::now();
  if (!site || start < standings_due_) return;
  write_file(project.root() / "html/project/burro_standings.jsonl", standings_text(project));
  const Clock::time_point end = Clock::now();
  standings_due_ = end + kRestPerWork * (end - start);
}

}  // namespace burro::server
