// The public page of a project's campaigns, written for a reader who has never heard of them.
#pragma once

#include "server/project/status.h"

namespace burro::server {

// The BOINC project on whose web site the page stands.
struct WebSite {
  std::string title;
};

// The page has no warnings, no troubles of units and no suspects. It names volunteers as far as their profiles allow.
std::string report_html(Project& project, const std::vector<std::string>& names, const std::optional<WebSite>& site);

}  // namespace burro::server
