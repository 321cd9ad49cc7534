// A backup is a folder laid out like a project's `campaigns`, without the checkpoints of local runs.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// It may run while the daemons do. It throws a MachineError if anything is damaged or lost. The folder appears only
// when it is complete, and must not hold anything before.
void back_up(Project& project, const std::filesystem::path& folder);

// Puts a backup's ledger in place, and takes from the backup each result and data file that is not whole here. It keeps
// the replaced ledger's word on volunteers, and on which campaigns are paused or cancelled. No other process may use
// the project meanwhile. What is replaced moves to the folder `aside`.
void restore(const std::filesystem::path& root, const std::filesystem::path& backup,
             const std::filesystem::path& aside);

}  // namespace burro::server
