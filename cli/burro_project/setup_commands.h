// The subcommands that make a BOINC project ready for Burro, and keep it so.
#pragma once

#include "cli/burro_project/commands.h"

namespace burro::server {

void add_setup_commands(CommandLine& line);

}  // namespace burro::server
