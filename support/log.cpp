#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <cstdlib>
#include <iostream>

#include "support/system.h"
#include "support/text.h"

namespace burro::log {
namespace {

spdlog::logger make_logger() {
  spdlog::logger made{"burro", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  made.set_pattern("%H:%M:%S.%e %v");
  return made;
}

spdlog::logger& logger() {
  static spdlog::logger only = make_logger();
  return only;
}

Editor& current_editor() {
  static Editor editor = [](std::string_view line, Line /*kind*/) { return std::string{line}; };
  return editor;
}

}  // namespace

void write(std::string_view line, Line kind) {
  show_status("");
  const std::optional<std::string> edited =
      current_editor()(visible(line, kind == Line::kBlock ? Newlines::kKeep : Newlines::kEscape), kind);
  if (!edited) return;
  logger().info(kind == Line::kWarning ? highlighted("Warning:", Colour::kYellow) + " " + *edited : *edited);
}

void set_editor(Editor editor) { current_editor() = std::move(editor); }

void show_dates() { logger().set_pattern("%Y-%m-%d %H:%M:%S.%e %v"); }

std::string highlighted(const std::string& text, Colour colour) {
  const char* refusal = std::getenv("NO_COLOR");
  if ((refusal != nullptr && *refusal != '\0') || !system::terminal_columns()) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", colour == Colour::kRed ? 31 : 33, text);
}

void show_status(std::string_view line) {
  static std::atomic<bool> showing{false};
  constexpr std::string_view kEraseRest = "\x1b[K";
  if (showing.exchange(!line.empty()) || !line.empty()) std::cerr << fmt::format("\r{}{}", visible(line), kEraseRest);
}

}  // namespace burro::log
