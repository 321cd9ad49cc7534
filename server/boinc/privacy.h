// Keeps what the ledger says of each volunteer within what BOINC lets us say.
#pragma once

#include "server/boinc/database.h"
#include "server/project/project.h"

namespace burro::server {

// Copies each known user's name and privacy settings from BOINC, and erases those of deleted accounts.
void sync_profiles(Ledger& ledger, BoincDatabase& database);

// Call it before names are published. If the database is down or the project is read-only, it warns, and the profiles
// stay as `feed` last saw them.
void try_to_sync_profiles(Project& project);

}  // namespace burro::server
