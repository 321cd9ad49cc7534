// The public page of a project's campaigns.
#pragma once

#include "server/project/status.h"

namespace burro::server {

// The page may be public, so it has no warnings and names no suspects.
std::string report_html(Project& project, const std::vector<std::string>& names, const Health& health);

}  // namespace burro::server
