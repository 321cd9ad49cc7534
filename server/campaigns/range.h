// A Collatz range, cut into units as they are needed. Its answer covers the finished units before the first hole.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

std::unique_ptr<Campaign> range_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder);

}  // namespace burro::server
