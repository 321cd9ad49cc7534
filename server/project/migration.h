// Brings a folder of campaigns from version 1, which kept each output in a gzipped file, to the present version.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// The old files are deleted only once the ledger and the stores hold all of them. If it is killed, it begins again.
void migrate(Project& project);

}  // namespace burro::server
