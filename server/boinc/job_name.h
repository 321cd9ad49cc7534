// BOINC tells our scripts little but the names of jobs and uploads, so a name says which unit it is for.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <regex>
#include <string>

namespace burro::server {

struct JobName {
  std::string campaign;
  std::int64_t unit = 0;
  std::int64_t serial = 0;  // counts the jobs made for that unit

  [[nodiscard]] std::string text() const { return fmt::format("burro_{}_{}_{}", campaign, unit, serial); }

  // Parses a job's name, or an upload's name, which continues with "_" and more.
  static std::optional<JobName> parse(const std::string& name) {
    std::smatch parts;
    if (!std::regex_search(name, parts, std::regex{"^burro_([a-z0-9-]+)_([0-9]{1,18})_([0-9]{1,18})(_|$)"}))
      return std::nullopt;
    return JobName{parts[1], std::stoll(parts[2]), std::stoll(parts[3])};
  }
};

}  // namespace burro::server
