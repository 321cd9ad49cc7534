// The work of BOINC's script validator and script assimilator. Files come in the order of the output template.
#pragma once

#include "server/project/project.h"

namespace burro::server {

using Paths = std::vector<std::filesystem::path>;

// Both throw a WrongResult for the uploads' fault, and anything else for ours.
void validate(Project& project, const Paths& uploads);
// The first half of `uploads` against the second.
void compare(Project& project, const Paths& uploads);

// Both may be repeated, and pass over a job that is not ours: an error would stop BOINC's daemon.
void assimilate(Project& project, const Paths& uploads);
void assimilate_failure(Project& project, const std::string& job_name, unsigned error_mask);

}  // namespace burro::server
