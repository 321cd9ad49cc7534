// BOINC tells our scripts little but the names of jobs and uploads, so a name says which unit it is for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace burro::server {

struct JobName {
  std::string campaign;
  std::int64_t unit = 0;
  std::int64_t serial = 0;  // counts the jobs made for that unit

  // burro_CAMPAIGN_UNIT_SERIAL
  [[nodiscard]] std::string text() const;
  // From that, or from an upload's name, which continues with "_" and more.
  static std::optional<JobName> parse(const std::string& name);
};

}  // namespace burro::server
