// The log, on stderr. Answers go to stdout and never through here.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace burro::log {

void write(std::string_view line);

// Draws a line on a terminal that the next status or log line replaces. An empty one clears it.
void show_status(std::string_view line);

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write("Warning: " + fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace burro::log
