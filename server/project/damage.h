// Finds what is damaged or lost among a project's files.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Reads all that the project has stored, and names the first pieces that are not whole. The daemons may be at work.
std::vector<std::string> find_damage(Project& project);

// Whether the ledger says that the unit has a result, and the store lacks all or part of it.
bool lacks_result(const Campaign& campaign, const UnitRow& unit);

// Throws a DamageError unless a file in a campaign's `data` has the contents that its name is the digest of.
void require_whole_data(const std::filesystem::path& file);

}  // namespace burro::server
