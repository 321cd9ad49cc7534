// Formats the status of campaigns as text, as JSON and as a web page.
#pragma once

#include "server/project/project.h"

namespace burro::server {

std::string status_text(Project& project, const std::vector<std::string>& names);
Json status_json(Project& project, const std::vector<std::string>& names);
std::string report_html(Project& project, const std::vector<std::string>& names);

}  // namespace burro::server
