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
    if (node.type() == pugi::node_comment && *node.value() != '\0') {
      node.set_value(boost::replace_all_copy(std::string{node.value()}, "-", kDashInComment).c_str());
    }
    return depth() < kDeepest;
  }
};

constexpr const char* kXmlSpace = " \t\r\n";

std::string printed(pugi::xml_node node, unsigned format) {
  std::ostringstream stream;
  node.print(stream, "  ", format);
  return boost::replace_all_copy(stream.str(), kDashInComment, "-");
}

std::string_view without_trailing_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kXmlSpace) + 1);
}

// BOINC reads neither UTF-16 nor a byte-order mark, which Windows' editors may write.
std::string as_plain_bytes(std::string text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  pugi::xml_document wide;
  Inspection inspection;
  const bool is_wide = text.find('\0') != std::string::npos &&
                       wide.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_comments) &&
                       wide.traverse(inspection);
  return is_wide ? printed(wide, pugi::format_indent) : text;
}

}  // namespace

XmlFile::XmlFile(std::filesystem::path path, std::string root_name) : path_{std::move(path)} {
  try {
    if (file_exists(path_)) source_ = as_plain_bytes(read_file(path_, kLargest));
  } catch (const DiskError& error) {
    refuse(error.cause());
  }
  parse();
  space_at_end_ = note_spellings(document_, source_);
  if (root_name.empty()) root_name = path_.stem().string();
  const auto is_content = [](pugi::xml_node node) {
    return node.type() == pugi::node_element || node.type() == pugi::node_pcdata;
  };
  if (document_.find_child(is_content).empty()) {
    document_.append_child(root_name.c_str());
    space_at_end_ = "\n";
  }
  root_ = document_.child(root_name.c_str());
  if (root_.empty()) refuse(fmt::format("it has no <{}> element", root_name));
}

void XmlFile::parse() {
  if (source_.find('\0') != std::string::npos) refuse("not valid XML (it holds a zero byte)");
  const pugi::xml_parse_result parsed = document_.load_buffer(
      source_.data(), source_.size(), pugi::parse_full | pugi::parse_fragment, pugi::encoding_utf8);
  if (parsed.status != pugi::status_ok) {
    const auto line =
        1 + std::count(source_.begin(), source_.begin() + std::min(parsed.offset, std::ssize(source_)), '\n');
    refuse(fmt::format("not valid XML near line {} ({})", line, lower_case(parsed.description())));
  }
  if (Inspection inspection; !document_.traverse(inspection)) refuse(fmt::format("nested more than {} deep", kDeepest));
}

// The library says only where a node's name or value begins. A node ends where the space before the next one begins.
std::string_view XmlFile::note_spellings(pugi::xml_node parent, std::string_view content) {
  const auto start_of = [&](pugi::xml_node node) {
    const auto offset = static_cast<std::size_t>(node.offset_debug());
    return source_.c_str() + (node.type() == pugi::node_pcdata ? offset : source_.rfind('<', offset - 1));
  };
  const char* done = content.data();
  const char* const end = content.data() + content.size();
  for (const pugi::xml_node node : parent) {
    std::string_view whole{start_of(node), node.next_sibling().empty() ? end : start_of(node.next_sibling())};
    if (node.type() != pugi::node_pcdata) whole = without_trailing_space(whole);
    Spelling spelling{.space_before = {done, whole.data()}, .whole = whole, .value = printed(node, pugi::format_raw)};
    done = whole.data() + whole.size();
    if (node.type() == pugi::node_element && !whole.ends_with("/>")) {
      const char* const end_tag = whole.data() + whole.rfind("</");
      spelling.start_tag =
          without_trailing_space({whole.data(), node.first_child().empty() ? end_tag : start_of(node.first_child())});
      spelling.end_tag = {note_spellings(node, {whole.data() + spelling.start_tag.size(), end_tag}).data(), done};
    }
    spellings_[node] = std::move(spelling);
  }
  return {done, end};
}

std::string XmlFile::text() const {
  const std::string newline = source_.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  const std::string text = text_of_children(document_, newline) + std::string{space_at_end_};
  return spellings_.contains(document_.first_child()) ? text : text.substr(newline.size());
}

// `line_start` is a newline and the node's indent.
std::string XmlFile::text_of(pugi::xml_node node, const std::string& line_start) const {
  const auto known = spellings_.find(node);
  if (known != spellings_.end()) {
    const Spelling& old = known->second;
    if (old.value == printed(node, pugi::format_raw)) return std::string{old.whole};
    if (!old.start_tag.empty()) {
      const bool lacks_newline = node.last_child().type() == pugi::node_element &&
                                 !spellings_.contains(node.last_child()) && old.end_tag.starts_with('<');
      return fmt::format("{}{}{}{}", old.start_tag, text_of_children(node, line_start + "  "),
                         lacks_newline ? line_start : "", old.end_tag);
    }
  }
  if (node.type() == pugi::node_pcdata) return printed(node, pugi::format_raw);
  return boost::replace_all_copy(trimmed(printed(node, pugi::format_indent)), "\n", line_start);
}

// A new child gets a line of its own, indented like the child before it.
std::string XmlFile::text_of_children(pugi::xml_node parent, std::string line_start) const {
  std::string text;
  for (const pugi::xml_node node : parent) {
    if (const auto known = spellings_.find(node); known != spellings_.end()) {
      const std::string_view space = known->second.space_before;
      text += space;
      if (const std::size_t newline = space.rfind('\n'); newline != std::string_view::npos) {
        line_start = line_start.substr(0, line_start.find('\n')).append(space.substr(newline));
      }
    } else if (node.type() != pugi::node_pcdata) {
      text += line_start;
    }
    text += text_of(node, line_start);
  }
  return text;
}

void XmlFile::refuse(std::string_view cause) const {
  throw InputError{fmt::format("{}: {}. Mend or remove it; nothing was changed", path_.string(), cause)};
}

}  // namespace burro::install
