// A task's log goes on through all its starts, and its last 63 KB are sent to the project, inside XML.
#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "support/log.h"

namespace burro::boinc {

// The rest of the 63 KB is for what a start logs before the next trim.
inline constexpr std::size_t kLongestLog = 50'000;
inline constexpr std::size_t kKeptHead = 6'000;
inline constexpr std::size_t kKeptTail = 34'000;
// Gives fewer bytes if the file is shorter or cannot be read: trouble with the log must not stop the work.
inline std::string read_part(const std::filesystem::path& path, std::uintmax_t position, std::size_t length) {
  std::ifstream file{path, std::ios::binary};
  std::string text(length, '\0');
  text.resize(file.seekg(static_cast<std::streamoff>(position)).read(text.data(), std::ssize(text)).gcount());
  return text;
}

// Once the log nears 63 KB, this cuts out its middle. The first start and the latest events stay.
inline void trim_log(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size <= kLongestLog) return;
  const std::string head = read_part(path, 0, kKeptHead);
  const std::string tail = read_part(path, size - kKeptTail, kKeptTail);
  // In place, because stderr is open on this very file, and appends to it.
  std::ofstream{path, std::ios::binary} << head.substr(0, head.rfind('\n') + 1) << "[older lines were cut here]\n"
                                        << tail.substr(tail.find('\n') + 1);
}

// Texts that the project's other users must not read, each with what stands in for it.
using Secrets = std::vector<std::pair<std::string, std::string>>;

inline std::string without(const Secrets& secrets, std::string text) {
  for (const auto& [secret, stand_in] : secrets) boost::replace_all(text, secret, stand_in);
  return text;
}

// Drops the details that the log holds already, hides the secrets, and keeps each line from ending the XML.
inline log::Editor task_log_editor(const std::filesystem::path& path, Secrets secrets) {
  return [earlier = read_part(path, 0, kLongestLog), secrets = std::move(secrets)](
             std::string_view line, log::Line kind) -> std::optional<std::string> {
    std::string text = without(secrets, std::string{line});
    boost::replace_all(text, "]]>", "]] >");
    boost::replace_all(text, "</stderr", "< /stderr");
    if (kind == log::Line::kDetail && earlier.find(" " + text + "\n") != std::string::npos) return std::nullopt;
    return text;
  };
}

}  // namespace burro::boinc
