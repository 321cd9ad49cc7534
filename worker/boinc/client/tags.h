// The client writes its files with printf and reads them by searching, so they need not be valid XML, or even UTF-8.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <string>

#include "support/files.h"
#include "support/text.h"
#include "worker/boinc/client/client.h"

namespace burro::boinc {

// Empty if the tag is missing.
inline std::string text_of(std::string_view tag, std::string_view xml) {
  const std::size_t open = xml.find(fmt::format("<{}>", tag));
  const std::size_t close = xml.find(fmt::format("</{}>", tag), open);
  return close == std::string_view::npos ? "" : trimmed(xml.substr(0, close).substr(open + tag.size() + 2));
}

template <typename Number>
Number number_of(std::string_view tag, std::string_view xml, Number preset) {
  const std::string text = text_of(tag, xml);
  std::from_chars(text.data(), text.data() + text.size(), preset);
  return preset;
}

// Empty if this folder has no such file. Throws a DiskError.
inline std::string whole_init_data() {
  constexpr std::uint64_t kLargest = 16 << 20;
  return file_exists(kInitDataName) ? read_file(kInitDataName, kLargest) : "";
}

}  // namespace burro::boinc
