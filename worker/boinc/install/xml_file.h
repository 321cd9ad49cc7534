// One of BOINC's XML files, which people edit by hand.
#pragma once

#include <filesystem>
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
  [[nodiscard]] std::string text() const;

 private:
  [[noreturn]] void refuse(std::string_view cause) const;

  std::filesystem::path path_;
  pugi::xml_document document_;
  pugi::xml_node root_;
};

}  // namespace burro::install
