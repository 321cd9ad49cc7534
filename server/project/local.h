// Runs a campaign on this machine, without BOINC.
#pragma once

#include "server/project/project.h"
#include "support/log.h"
#include "worker/run/watchdog.h"

namespace burro::server {

// One worker runs on each device, named as for --device. With none named: on every GPU, or else on the best CPU.
// Returns when no unit is waiting. Once `signal` is not 0, it saves checkpoints and returns early.
void run_locally(const std::filesystem::path& root, const std::string& name, const std::vector<std::string>& devices,
                 const std::atomic<int>& signal, const Watchdog::OnHang& on_hang);

// This log::Editor drops what each run logs of its device and epochs, which would bury the campaign's own lines.
std::optional<std::string> without_details_of_runs(std::string_view line, log::Line kind);

}  // namespace burro::server
