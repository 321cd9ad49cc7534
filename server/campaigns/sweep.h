// One training unit, tried with many settings and seeds.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

std::unique_ptr<Campaign> sweep_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder);

}  // namespace burro::server
