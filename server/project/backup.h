// A backup is a folder laid out like a project's `campaigns`, without the checkpoints of local runs.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// It may run while the daemons do. The folder appears only when it is complete, and must not hold anything before.
void back_up(Project& project, const std::filesystem::path& folder);

// Puts a backup's ledger in place, and adds its data and results to those that are there. It keeps the
// replaced ledger's word on who is distrusted, and on which campaigns are paused or cancelled. No other process may use
// the project meanwhile. Returns the folder to which the replaced files were moved, if there were any.
std::optional<std::filesystem::path> restore(const std::filesystem::path& root, const std::filesystem::path& backup);

}  // namespace burro::server
