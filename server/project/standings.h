// Each volunteer's rank and finds, for the page on which they see their own. server_templates/burro_finds.php reads
// them.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// A line of JSON for each account that still exists: [USER, [a standing for each of their campaigns]]. It holds no
// name. This reads every finished unit.
std::string standings_text(Project& project);

}  // namespace burro::server
