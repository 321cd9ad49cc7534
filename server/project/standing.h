// Whether a stored result may be in a campaign's answer.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

// A user has one contribution to a result, the latest.
void add_contribution(Provenance& provenance, const Contribution& copy);

// A result stands if it was computed here, or has more votes than any other that is claimed for its unit. One that its
// own volunteers no longer vouch for needs two. Returns its provenance, with the claims that agree among the
// contributions, or nothing if no result stands.
std::optional<Provenance> standing_result(const Ledger& ledger, const Campaign& campaign, const std::string& unit);

// Sets all of a unit's row that follows from its result, and the contributions in the ledger. The caller saves the row.
void derive_figures(const Ledger& ledger, const Campaign& campaign, const Provenance& provenance, UnitRow& unit);

}  // namespace burro::server
