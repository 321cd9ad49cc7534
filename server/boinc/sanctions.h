// Tells BOINC's database what its validator could not know: which copies proved right or wrong later, and who is
// banned.
#pragma once

#include "server/boinc/database.h"

namespace burro::server {

// Takes back the credit of each refuted copy, and grants that of each copy that proved right after all. The hosts of
// a refuted user are no longer proven, and lose the quota that they had earned.
void apply_rulings(Ledger& ledger, BoincDatabase& database);

// The scheduler refuses a banned user's hosts, and their tasks go to others at once. Repeat it for hosts that are new.
void apply_ban(BoincDatabase& database, std::int64_t user);
void lift_ban(BoincDatabase& database, std::int64_t user);

}  // namespace burro::server
