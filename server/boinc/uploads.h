// The work of BOINC's script validator and script assimilator. Files come in the order of the output template.
#pragma once

#include "server/boinc/database.h"
#include "server/project/project.h"

namespace burro::server {

// The upload may be right, but too few volunteers agree with it yet. BOINC then sends out another copy.
struct UndecidedResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Checks an upload, and weighs it against its job's other copies. It never audits, since all of an app's uploads wait
// for it. Throws a WrongResult if it is at fault, or an UndecidedResult. Any other exception means trouble on the
// server.
void validate(Project& project, const Paths& uploads);
// Compares the first half of `uploads` with the second, and throws as validate() does.
void compare(Project& project, const Paths& uploads);

// The assimilator may repeat either call. A job that is not ours is skipped, since an error would stop BOINC's daemon.
void assimilate(Project& project, const Paths& uploads);
void assimilate_failure(Project& project, const std::string& job_name, unsigned error_mask);

}  // namespace burro::server
