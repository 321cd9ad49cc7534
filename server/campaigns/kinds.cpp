#include "server/campaigns/kinds.h"

#include <fmt/ranges.h>

#include "worker/kinds.h"
#include "workunits/fields.h"

namespace burro::server {

std::unique_ptr<Campaign> campaign_of(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  const std::vector<std::string_view> names{"range", "sweep", "rounds"};
  const std::array makers{range_campaign, sweep_campaign, rounds_campaign};
  const Json* named = find_field(row.description, "kind");
  if (named == nullptr)
    throw InputError{fmt::format(R"("kind" is missing; the choices are {})", fmt::join(names, ", "))};
  if (std::any_of(kinds().begin(), kinds().end(), [&](const Kind& of_unit) { return *named == of_unit.name; })) {
    throw InputError{fmt::format(R"(this is a unit, which `burro run` takes. A campaign's "kind" is "{}")",
                                 fmt::join(names, R"(" or ")"))};
  }
  const auto make = makers.at(choice_field(row.description, "kind", names).value());
  return make(ledger, std::move(row), std::move(folder));
}

bool are_of_one_kind(const Campaign& one, const Campaign& other) {
  const auto is_sweep = [](const Campaign& campaign) {
    return choice_field(campaign.row().description, "kind", {"sweep", "range", "rounds"}) == 0;
  };
  return typeid(one) == typeid(other) || (is_sweep(one) && is_sweep(other));
}

}  // namespace burro::server
