// One of BOINC's XML files, which people edit by hand. What is not changed keeps its bytes, because BOINC's readers are
// no XML parsers: to its web code `<flag/>` is on, and `<flag />` is off.
#pragma once

#include <filesystem>
#include <map>
#include <pugixml.hpp>
#include <string>

namespace burro::install {

class XmlFile {
 public:
  // A missing or empty file gives an empty root. One that cannot be understood is refused with an InputError.
  // Unless it is named here, the root element is named like the file.
  explicit XmlFile(std::filesystem::path path, std::string root_name = "");

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] pugi::xml_node root() const { return root_; }
  // Elements and text may be added, changed or removed. A change to an old element's name or attributes is lost.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool has_changed() const { return text() != source_; }

 private:
  // The bytes of a node as it was read. The views are into source_.
  struct Spelling {
    std::string_view space_before;
    std::string_view whole;
    std::string_view start_tag;  // empty unless the node is an element with an end tag
    std::string_view end_tag;    // with the space before it
    std::string value;           // as the library prints it, to tell whether it has changed
  };

  [[noreturn]] void refuse(std::string_view cause) const;
  void parse();
  // `content` is the part of source_ that holds the children. Returns the space after the last.
  std::string_view note_spellings(pugi::xml_node parent, std::string_view content);
  [[nodiscard]] std::string text_of(pugi::xml_node node, const std::string& line_start) const;
  [[nodiscard]] std::string text_of_children(pugi::xml_node parent, std::string line_start) const;

  std::filesystem::path path_;
  std::string source_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  std::map<pugi::xml_node, Spelling> spellings_;
  std::string_view space_at_end_;
};

}  // namespace burro::install
