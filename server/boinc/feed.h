// Makes BOINC's jobs from the campaigns' units, and takes back what is no longer wanted.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Brings each running campaign up to so many jobs that are queued, with volunteers or waiting for an audit.
// One campaign's trouble does not hold up the others; it is thrown at the end.
void feed(Project& project, std::int64_t jobs);

}  // namespace burro::server
