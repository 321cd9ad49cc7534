#include "worker/boinc/install/xml_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace burro::install {
namespace {

constexpr std::uint64_t kLargest = 1 << 20;
constexpr int kDeepest = 32;

// XML allows no "--" in a comment, and the library would write "- -". The client does allow it, and volunteers comment
// their command lines out. So until the text is written, a character that XML cannot hold stands for a comment's dash.
constexpr const char* kDashInComment = "\x01";

struct Inspection : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    if (node.type() == pugi::node_comment) {
      node.set_value(boost::replace_all_copy(std::string{node.value()}, "-", kDashInComment).c_str());
    }
    return depth() < kDeepest;
  }
};

}  // namespace

XmlFile::XmlFile(std::filesystem::path path, std::string root_name) : path_{std::move(path)} {
  std::string text;
  try {
    if (file_exists(path_)) text = read_file(path_, kLargest);
  } catch (const DiskError& error) {
    refuse(error.cause());
  }
  const pugi::xml_parse_result parsed = document_.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_comments | pugi::parse_fragment);
  if (parsed.status != pugi::status_ok) {
    const auto line = 1 + std::count(text.begin(), text.begin() + std::min(parsed.offset, std::ssize(text)), '\n');
    refuse(fmt::format("not valid XML near line {} ({})", line, lower_case(parsed.description())));
  }
  if (Inspection inspection; !document_.traverse(inspection)) refuse(fmt::format("nested more than {} deep", kDeepest));
  if (root_name.empty()) root_name = path_.stem().string();
  const auto is_not_a_comment = [](pugi::xml_node node) { return node.type() != pugi::node_comment; };
  if (document_.find_child(is_not_a_comment).empty()) document_.append_child(root_name.c_str());
  root_ = document_.child(root_name.c_str());
  if (root_.empty()) refuse(fmt::format("it has no <{}> element", root_name));
}

std::string XmlFile::text() const {
  std::ostringstream stream;
  document_.save(stream, "  ", pugi::format_indent | pugi::format_no_declaration);
  return boost::replace_all_copy(stream.str(), kDashInComment, "-");
}

void XmlFile::refuse(std::string_view cause) const {
  throw InputError{fmt::format("{}: {}. Mend or remove it; nothing was changed", path_.string(), cause)};
}

}  // namespace burro::install
