// The public page of a project's campaigns, written for a reader who has never heard of them.
#pragma once

#include "server/project/status.h"

namespace burro::server {

// The page has no warnings, no troubles of units and no suspects. It names volunteers as far as their profiles allow.
// `site` is the title of the BOINC project on whose web site the page stands, if it does.
std::string report_html(Project& project, const std::vector<std::string>& names,
                        const std::optional<std::string>& site);

}  // namespace burro::server
