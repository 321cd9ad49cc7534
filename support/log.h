// The log, on stderr. Answers go to stdout and never through here.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace burro::log {

// A detail describes the device or the unit, and is the same at every start. Only a block may have several lines.
enum class Line : std::uint8_t { kEvent, kDetail, kWarning, kBlock };

// Whatever the line holds, it reaches the log as visible text.
void write(std::string_view line, Line kind = Line::kEvent);

// From now on each line passes through `editor`, and is dropped if that returns nothing. Set it before others log.
using Editor = std::function<std::optional<std::string>(std::string_view, Line)>;
void set_editor(Editor editor);

// From now on each line begins with the date as well as the time.
void show_dates();

// In colour if stderr is a terminal and NO_COLOR is not set.
enum class Colour : std::uint8_t { kRed, kYellow };
std::string highlighted(const std::string& text, Colour colour);

// Draws a line on a terminal that the next status or log line replaces. An empty one clears it.
void show_status(std::string_view line);

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void detail(fmt::format_string<Args...> format, Args&&... args) {
  write(fmt::format(format, std::forward<Args>(args)...), Line::kDetail);
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(fmt::format(format, std::forward<Args>(args)...), Line::kWarning);
}

}  // namespace burro::log
