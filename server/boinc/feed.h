// Makes BOINC's jobs from the campaigns' units, and takes back what is no longer wanted.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Tops each running campaign up to `jobs` jobs that are queued, with volunteers or waiting for an audit. An error in
// one campaign does not hold up the others, and is thrown at the end.
void feed(Project& project, std::int64_t jobs);

}  // namespace burro::server
