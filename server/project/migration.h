// Brings a folder of campaigns from any earlier version to the present one. Only this code knows their ledgers.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// The old files are deleted only once the ledger and the stores hold all of them. If it is killed, it begins again.
void migrate(Project& project);

}  // namespace burro::server
