// A task's log goes on through all its starts, and its last 63 KB are sent to the project, inside XML.
#pragma once

#include <filesystem>
#include <string>

#include "support/log.h"

namespace burro::boinc {

// Once the log nears 63 KB, this cuts out its middle. The first start and the latest events stay.
void trim_log(const std::filesystem::path& path);

// Drops the details that the log holds already, hides the account key, and keeps each line from ending the XML.
log::Editor task_log_editor(const std::filesystem::path& path, std::string account_key);

}  // namespace burro::boinc
