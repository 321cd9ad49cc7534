// Runs a campaign on this machine, without BOINC.
#pragma once

#include "server/project.h"

namespace burro::server {

// One worker runs on each device, named as for --device. With none named: on every GPU, or else on the best CPU.
// Returns when no unit is waiting. After a stop signal it saves checkpoints and ends the process.
void run_locally(const std::filesystem::path& root, const std::string& name, const std::vector<std::string>& devices);

}  // namespace burro::server
