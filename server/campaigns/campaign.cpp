#include "server/campaigns/campaign.h"

#include <fmt/chrono.h>

#include <boost/algorithm/string/replace.hpp>

#include "support/errors.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"

namespace burro::server {

void require_campaign_keys(const Json& description, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), {"kind", "name"});
  keys.insert(keys.end(), kPolicyKeys.begin(), kPolicyKeys.end());
  require_known_keys(description, keys);
}

ExportedFiles Campaign::exported_files() const {
  const auto time_text = [](std::time_t time) { return fmt::format("{:%F %T}", fmt::gmtime(time)); };
  Table table{.headings = {"unit", "user", "name", "host", "sent_utc", "received_utc"}};
  ledger_.volunteers().for_each_contribution(row_.id, [&](std::int64_t unit, const Contribution& one) {
    table.rows.push_back({std::to_string(unit), std::to_string(one.user), one.user_name, std::to_string(one.host),
                          time_text(one.sent), time_text(one.received)});
  });
  ExportedFiles files = files_of_answer();
  if (!table.rows.empty()) files["volunteers.csv"] = table.csv();
  return files;
}

ExportedFiles Campaign::files_of_unit(std::int64_t number) const {
  const std::optional<UnitRow> unit = ledger_.unit(row_.id, number);
  if (!unit || unit->state != UnitState::kDone)
    throw InputError{fmt::format("the campaign {} has no finished unit {}", row_.name, number)};
  std::string text = unit->text;
  for (const std::string& file : unit->files) {
    boost::replace_all(text, Json(file).dump(),
                       Json(absolute(folder_.data() / file).lexically_normal().string()).dump());
  }
  ExportedFiles files{{"unit.json", text + "\n"}};
  for (const std::string& name : kind().outputs()) files[name] = results_.read(unit->digest, name);
  const Locate stored = [&](const std::string& name) { return folder_.data() / name; };
  for (auto& [name, bytes] : kind().parse(parse_exact_json(unit->text), stored)->side_files(/*is_finished=*/true)) {
    if (!bytes.empty()) files[name] = std::move(bytes);
  }
  return files;
}

std::vector<Contribution> Campaign::contributions_to(std::int64_t unit) const {
  return ledger_.volunteers().contributions(row_.id, unit);
}

void Campaign::add_contributors(Table& table, const std::string& heading,
                                const std::vector<std::int64_t>& units) const {
  std::vector<std::string> cells;
  for (const std::int64_t unit : units) cells.push_back(contributors_text(contributions_to(unit)));
  if (std::all_of(cells.begin(), cells.end(), [](const std::string& cell) { return cell.empty(); })) return;
  table.headings.push_back(heading);
  for (std::size_t i = 0; i < cells.size(); ++i) table.rows.at(i).push_back(cells[i]);
}

}  // namespace burro::server
