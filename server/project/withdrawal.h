// Takes results out of campaigns' answers, so that their units are done again.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// The result stays in the store. If the unit was done, the caller must then call merge_again().
void withdraw(Project& project, const Campaign& campaign, UnitRow unit, const std::string& problem);

// Makes the campaign's answer anew from the units that are done. It leaves the rest of a long one to the next merge, so
// as not to hold the ledger.
void merge_again(Ledger& ledger, Campaign& campaign);

// Withdraws each result of this user that nobody vouches for. Returns their number by campaign.
std::map<std::string, std::int64_t> withdraw_results_of(Project& project, std::int64_t user);

}  // namespace burro::server
