#include "server/campaigns/campaign.h"

#include <fmt/core.h>

#include "server/campaigns/range.h"
#include "server/campaigns/sweep.h"
#include "support/errors.h"
#include "workunits/collatz_unit.h"
#include "workunits/fields.h"

namespace burro::server {

Policy Policy::parse(const Json& description) {
  constexpr std::uint64_t kMostCopies = 5;
  Policy policy;
  policy.copies = count_field(description, "copies", 1, kMostCopies).value_or(policy.copies);
  policy.audit_segments = count_field(description, "audit_segments", 0, CollatzUnit::kMaxSegments).value_or(0);
  if (const auto days = float_field(description, "deadline_days", 0.001F, 365)) {
    policy.deadline = Seconds{std::chrono::days{1}} * *days;
  }
  return policy;
}

void require_campaign_keys(const Json& description, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), {"kind", "name", "copies", "deadline_days"});
  require_known_keys(description, keys);
}

std::filesystem::path CampaignFolder::outputs(std::int64_t number) const {
  return root / "results" / std::to_string(number / 1000) / std::to_string(number);
}

ResultFile CampaignFolder::output(const UnitRow& unit, const Kind& kind, std::string_view name) const {
  const std::vector<std::string> names = kind.outputs();
  return {outputs(unit.number) / fmt::format("{}.gz", name),
          unit.needs.output_bytes.at(std::find(names.begin(), names.end(), name) - names.begin())};
}

Campaign::Campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder)
    : ledger_{ledger}, row_{std::move(row)}, folder_{std::move(folder)} {}

std::unique_ptr<Campaign> campaign_of(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  if (const Json* kind = find_field(row.description, "kind");
      kind != nullptr && (*kind == "collatz" || *kind == "train")) {
    throw InputError{R"(this is a unit, which `burro run` takes. A campaign's "kind" is "range" or "sweep")"};
  }
  const std::optional<std::size_t> kind = choice_field(row.description, "kind", {"range", "sweep"});
  if (!kind) throw InputError{R"("kind" is missing; the choices are range, sweep)"};
  return (*kind == 0 ? range_campaign : sweep_campaign)(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
