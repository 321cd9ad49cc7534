// The list of the kinds of campaign.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

// Of the kind that the row's description names. Throws an InputError if there is none.
std::unique_ptr<Campaign> campaign_of(Ledger& ledger, CampaignRow row, CampaignFolder folder);

}  // namespace burro::server
