// Writes what a campaign has found into a folder. Both calls return the files, and may overwrite an earlier export.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

// The answer, who computed it, and how many copies and audits stand behind it.
std::vector<std::filesystem::path> export_answer(const Ledger& ledger, const Campaign& campaign,
                                                 const std::filesystem::path& folder);
std::vector<std::filesystem::path> export_unit(const Campaign& campaign, std::int64_t number,
                                               const std::filesystem::path& folder);

}  // namespace burro::server
