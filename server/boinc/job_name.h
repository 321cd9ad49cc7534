// BOINC tells our scripts little but the names of jobs and uploads, so a name says which unit it is for. It holds the
// start of the unit's digest, so that an upload can be judged even by a ledger that has never heard of the unit.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <regex>
#include <string>

#include "server/ledger.h"

namespace burro::server {

struct JobName {
  static constexpr std::size_t kTagDigits = 20;

  std::string campaign;
  std::int64_t unit = 0;
  std::int64_t serial = 0;  // counts the jobs made for that unit
  std::string tag;

  static JobName of(const std::string& campaign, const UnitRow& unit) {
    return {campaign, unit.number, unit.serial, unit.digest.substr(0, kTagDigits)};
  }

  // Parses a job's name, or an upload's name, which continues with "_" and more.
  static std::optional<JobName> parse(const std::string& name) {
    static const std::regex kPattern{"^burro_([a-z0-9-]+)_([0-9]{1,18})_([0-9]{1,18})_u([0-9a-f]+)(_|$)"};
    std::smatch parts;
    if (!std::regex_search(name, parts, kPattern)) return std::nullopt;
    return JobName{parts[1], std::stoll(parts[2]), std::stoll(parts[3]), parts[4]};
  }

  [[nodiscard]] std::string text() const { return fmt::format("burro_{}_{}_{}_u{}", campaign, unit, serial, tag); }

  [[nodiscard]] bool is_for(const std::string& digest) const { return digest.starts_with(tag); }
};

}  // namespace burro::server
