// Formats the status of campaigns as text, as JSON and as a web page.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// What the ledger alone cannot tell. It is empty without a BOINC server.
struct Health {
  std::vector<std::string> warnings;                         // about the server
  std::map<std::string, std::vector<std::string>> troubles;  // warnings, by campaign
  std::map<std::string, std::int64_t> unaudited_uploads;     // by campaign
};

// The list `warnings` of the answer has those of the server and of each of these campaigns.
Json status_json(Project& project, const std::vector<std::string>& names, const Health& health);
std::string status_text(Project& project, const std::vector<std::string>& names, const Health& health);
// The page may be public, so it has no warnings and names no suspects.
std::string report_html(Project& project, const std::vector<std::string>& names, const Health& health);
std::vector<std::string> all_warnings(Project& project, const std::vector<std::string>& names, const Health& health);

}  // namespace burro::server
