// A project's config.xml, read as BOINC's daemons read it.
#pragma once

#include "support/text.h"
#include "worker/boinc/install/xml_file.h"

namespace burro::server {

// The child of that name, which is added if there is none.
inline pugi::xml_node child_of(pugi::xml_node parent, const char* name) {
  return parent.child(name).empty() ? parent.append_child(name) : parent.child(name);
}

class ConfigFile : public install::XmlFile {
 public:
  explicit ConfigFile(const std::filesystem::path& project) : XmlFile{project / "config.xml", "boinc"} {}

  [[nodiscard]] std::filesystem::path project() const { return path().parent_path(); }

  [[nodiscard]] bool has(const char* name) const { return !setting(name).empty(); }
  [[nodiscard]] std::string value(const char* name) const { return trimmed(setting(name).child_value()); }
  [[nodiscard]] double number(const char* name) const { return setting(name).text().as_double(); }
  // An empty element is on.
  [[nodiscard]] bool is_on(const char* name) const { return has(name) && value(name) != "0"; }
  // `usual` is its place in the project if it is not set.
  [[nodiscard]] std::filesystem::path folder(const char* name, const char* usual) const {
    return project() / (has(name) ? value(name) : usual);
  }

  void set(const char* name, const std::string& text) const {
    if (has(name) && value(name) == text) return;
    (has(name) ? setting(name) : child_of(root(), "config").append_child(name)).text() = text.c_str();
  }

 private:
  // If there are several, the last counts.
  [[nodiscard]] pugi::xml_node setting(const char* name) const {
    const pugi::xml_node last = root().child("config").last_child();
    return std::string_view{last.name()} == name ? last : last.previous_sibling(name);
  }
};

}  // namespace burro::server
