#include "server/boinc/job_name.h"

#include <fmt/core.h>

#include <regex>

namespace burro::server {

std::string JobName::text() const { return fmt::format("burro_{}_{}_{}", campaign, unit, serial); }

std::optional<JobName> JobName::parse(const std::string& name) {
  std::smatch parts;
  if (!std::regex_search(name, parts, std::regex{"^burro_([a-z0-9-]+)_([0-9]{1,18})_([0-9]{1,18})(_|$)"}))
    return std::nullopt;
  return JobName{parts[1], std::stoll(parts[2]), std::stoll(parts[3])};
}

}  // namespace burro::server
