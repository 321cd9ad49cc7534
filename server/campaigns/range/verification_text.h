// A verification's claims, in JSON and in words. `candidates` has a list of them under the key of each Listing.
#pragma once

#include "server/campaigns/range/verification.h"
#include "support/table.h"

namespace burro::server {

Json claims_json(const Verification& verification, const Json& candidates);
// Each row is a label and a sentence.
Table claims_table(const Verification& verification, const Json& candidates);
// Says what an export holds, and why its tables are complete.
std::string guide_to_export(const Verification& verification, const Json& candidates);

}  // namespace burro::server
