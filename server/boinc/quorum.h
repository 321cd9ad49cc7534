// Decides when enough volunteers agree. BOINC's own rule is a majority of the quorum, so two colluders would win among
// three, and its adaptive replication is a setting of a whole app. So the validator's script holds copies back itself.
#pragma once

#include "server/boinc/issued_job.h"

namespace burro::server {

// `own` is one of the job's copies, and has passed its check. Earlier claims on the unit count as votes too. Throws a
// WrongResult if enough others agree on another result, and an UndecidedResult if no result has enough.
void require_quorum(Ledger& ledger, const IssuedJob& job, const ReturnedJob& returned, const ReturnedCopy& own);

}  // namespace burro::server
