// Keeps BOINC's queues filled from the campaigns, and takes back what is no longer wanted.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Tops each queue of the campaign with the highest priority up to `jobs` unsent jobs, and the others' in proportion.
// Cancelling comes last, and leaves to the next call what it cannot do in `time_to_cancel`. An error in one campaign
// does not hold up the others, and is thrown at the end.
void feed(Project& project, std::int64_t jobs, Seconds time_to_cancel);

// Brings the ledger up to date with the stored results, and with BOINC's jobs if the folder is a BOINC project.
void catch_up(Project& project);

}  // namespace burro::server
