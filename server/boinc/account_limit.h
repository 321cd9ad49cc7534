// A limit on the tasks that one account holds, over all its hosts.
//
// BOINC limits only hosts, and a host costs nothing to make up. So the scheduler's address leads here first. For each
// request this counts what the account's other hosts hold, and runs BOINC's scheduler with the rest as the host's
// limit.
#pragma once

#include <optional>
#include <string>

#include "server/boinc/config_file.h"

namespace burro::server {

// In config.xml: what an account may hold before it has a valid result. It may hold one more for each of those.
inline constexpr const char* kTasksPerAccount = "burro_tasks_per_account";

// Answers a client's request, as a CGI program does.
std::string schedule(const std::filesystem::path& root, const std::string& request);

// Moves BOINC's scheduler out of the web server's reach, and puts `script` in its place, in the current folder.
void put_account_limit_in_place(const std::string& script);

// Nothing if requests pass through schedule().
std::optional<std::string> account_limit_warning(const ConfigFile& config);

}  // namespace burro::server
