#include "server/campaigns/campaign.h"

#include <fmt/core.h>

#include "workunits/fields.h"

namespace burro::server {

Policy Policy::parse(const Json& description) {
  constexpr std::uint64_t kMostCopies = 5;
  Policy policy;
  policy.copies = count_field(description, "copies", 1, kMostCopies).value_or(policy.copies);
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

}  // namespace burro::server
