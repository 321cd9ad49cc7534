#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <iostream>

namespace burro::log {
namespace {

spdlog::logger make_logger() {
  spdlog::logger logger{"burro", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  logger.set_pattern("%H:%M:%S.%e %v");
  return logger;
}

}  // namespace

void write(std::string_view line) {
  static spdlog::logger logger = make_logger();
  show_status("");
  logger.info(line);
}

void show_status(std::string_view line) {
  static std::atomic<bool> showing{false};
  constexpr std::string_view kEraseRest = "\x1b[K";
  if (showing.exchange(!line.empty()) || !line.empty()) std::cerr << fmt::format("\r{}{}", line, kEraseRest);
}

}  // namespace burro::log
