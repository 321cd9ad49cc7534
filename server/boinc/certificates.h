// Upload certificates. BOINC's transitioner signs the name and the size limit of each output of a copy, and its upload
// handler can refuse what is not signed. Without that, whoever knows an upload's name can replace it, at any size.
//
// A copy that went out unsigned can no longer be returned once signatures are required. So signing begins at once, and
// signatures are required when the last such copy is back or overdue.
#pragma once

#include "server/boinc/config_file.h"
#include "server/boinc/database.h"

namespace burro::server {

// Changes `config` without saving it. Without a database it cannot tell what is out, and only begins the signing.
void switch_certificates_on(const ConfigFile& config, BoincDatabase* database);

// Finishes what that began. It costs one reading of config.xml when there is nothing to do.
void require_certificates_when_possible(const std::filesystem::path& root, BoincDatabase& database);

// Nothing if signatures are required.
std::optional<std::string> certificate_warning(const ConfigFile& config, BoincDatabase* database);

}  // namespace burro::server
