#include "server/boinc/web_pages.h"

#include <boost/algorithm/string/replace.hpp>

#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "support/sha256.h"
#include "worker/boinc/install/payload.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestPage = 1 << 20;
constexpr const char* kPreferencesForm = "html/project/project_specific_prefs.inc";

std::string php_string(std::string text) {
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "'", "\\'");
  return "'" + text + "'";
}

std::string page_text(const fs::path& path) { return file_exists(path) ? read_file(path, kLargestPage) : ""; }

// That is, if it is missing, is ours, or is the sample of BOINC's server 1.6 or of its development sources.
bool may_replace_form(const std::string& form) {
  const std::string digest = sha256(form);
  return form.empty() || form.find("`burro-project install` rewrites this file") != std::string::npos ||
         digest == "d2460c7c45d5f0255c25a2abfea7dd5739406d27af487715fe4ba528ead32a7f" ||
         digest == "536ba6b962b460030a312ed433406fd9956789fa99667ffde61901cb40b98345";
}

// BOINC's home page shows this "message of the day" to every visitor.
void link_from_home_page() {
  const fs::path path = "html/user/motd.php";
  std::string text = page_text(path);
  if (text.find("burro_links") != std::string::npos) return;
  const std::size_t last_start = text.rfind("<?");
  const bool ends_in_code = last_start != std::string::npos && text.find("?>", last_start) == std::string::npos;
  text += ends_in_code ? "\n?>\n" : "\n";
  install::put_in_place({path, text + "<?php include \"burro_links.php\"; ?>\n"});
}

}  // namespace

std::vector<std::string> put_web_pages_in_place() {
  for (const std::string name : {"burro_finds.php", "burro_links.php"})
    install::put_in_place({"html/user/" + name, std::string{embedded_template(name)}});
  link_from_home_page();
  const bool is_ours = may_replace_form(page_text(kPreferencesForm));
  const std::string place = is_ours ? kPreferencesForm : "html/project/burro_prefs_sample.inc";
  install::put_in_place({place, std::string{embedded_template("project_specific_prefs.inc")}});
  if (is_ours || page_text(kPreferencesForm).find("burro_prefs") != std::string::npos) return {};
  return {fmt::format("To let volunteers set Burro's pace, merge {} into your own {}.", place, kPreferencesForm)};
}

void configure_new_web_site(const fs::path& root, const std::string& title) {
  remove_file(root / kPreferencesForm);  // it is BOINC's sample, of whichever release
  write_file(root / "html/project/project_description.php", embedded_template("project_description.php"));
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
