// How a BOINC server is doing, as far as Burro's campaigns depend on it.
#pragma once

#include "server/project/status.h"

namespace burro::server {

// A database that cannot be reached gives a warning, and no error.
Health health_of(Project& project);

}  // namespace burro::server
