// The list of the kinds of campaign.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

std::unique_ptr<Campaign> range_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder);
std::unique_ptr<Campaign> sweep_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder);
std::unique_ptr<Campaign> relay_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder);  // a sweep in legs
std::unique_ptr<Campaign> rounds_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder);

// Makes a campaign of the kind that the row's description names. Throws an InputError if there is no such kind.
std::unique_ptr<Campaign> campaign_of(Ledger& ledger, CampaignRow row, CampaignFolder folder);
// Whether the file of one may extend the other.
bool are_of_one_kind(const Campaign& one, const Campaign& other);

}  // namespace burro::server
