// How a BOINC server is doing, as far as Burro's campaigns depend on it.
#pragma once

#include "server/project/report.h"

namespace burro::server {

// In both, a database that cannot be reached gives a warning, and no error.
Health health_of_campaigns(Project& project);
Health health_of_campaigns_and_daemons(Project& project);

}  // namespace burro::server
