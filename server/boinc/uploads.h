// The work of BOINC's script validator and script assimilator. Files come in the order of the output template.
#pragma once

#include "server/project/project.h"

namespace burro::server {

using Paths = std::vector<std::filesystem::path>;

// Throws a WrongResult if the uploads are at fault. Any other exception means trouble on the server.
void validate(Project& project, const Paths& uploads);
// Compares the first half of `uploads` with the second, and throws as validate() does.
void compare(Project& project, const Paths& uploads);

// The assimilator may repeat either call. A job that is not ours is skipped, since an error would stop BOINC's daemon.
void assimilate(Project& project, const Paths& uploads);
void assimilate_failure(Project& project, const std::string& job_name, unsigned error_mask);

}  // namespace burro::server
