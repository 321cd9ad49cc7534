// Formats the status of campaigns as text and as JSON.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// What the ledger alone cannot tell. It is empty without a BOINC server.
struct Health {
  std::vector<std::string> warnings;                         // about the server
  std::map<std::string, std::vector<std::string>> troubles;  // warnings, by campaign
};

struct Throughput {
  double units_per_hour = 0;
  Seconds time_left{};
};

// Where one campaign stands.
struct Status {
  std::unique_ptr<Campaign> campaign;
  Overview overview;
  UnitCounts counts;
  std::string state;
  std::optional<Throughput> throughput;  // of a running campaign
  std::vector<std::string> warnings;
  Table problems{.title = "Units with trouble", .headings = {"unit", "failures", "latest problem"}};

  Status(Project& project, const std::string& name, const Health& health);
  [[nodiscard]] std::string sentence() const;
};

// The list `warnings` of the answer has those of the server and of each of these campaigns.
Json status_json(Project& project, const std::vector<std::string>& names, const Health& health);
std::string status_text(Project& project, const std::vector<std::string>& names, const Health& health);
std::vector<std::string> all_warnings(Project& project, const std::vector<std::string>& names, const Health& health);

}  // namespace burro::server
