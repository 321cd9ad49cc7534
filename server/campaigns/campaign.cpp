#include "server/campaigns/campaign.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "support/errors.h"
#include "support/log.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/train/leg.h"

namespace burro::server {

void require_campaign_keys(const Json& description, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), {"kind", "name"});
  keys.insert(keys.end(), kPolicyKeys.begin(), kPolicyKeys.end());
  require_known_keys(description, keys);
}

bool is_rate(const Json& device) {
  return !device.is_string() || std::isdigit(static_cast<unsigned char>(trimmed(device.get<std::string>())[0])) != 0;
}

bool differ_only_in_policy(Json one, Json other, const std::vector<std::string>& other_keys) {
  for (Json* description : {&one, &other}) {
    description->erase("name");
    for (const char* key : kPolicyKeys) description->erase(key);
    for (const std::string& key : other_keys) description->erase(key);
  }
  return one == other;
}

std::optional<StartingState> StartingState::of(const UnitRow& unit) {
  if (!unit.label.contains("starting_state")) return std::nullopt;
  const Json& state = unit.label.at("starting_state");
  return StartingState{state.at("digest"), state.at("key")};
}

std::string StartingState::file_name() const { return state_file_name(digest); }

std::string Campaign::bytes_of(const StartingState& state) const { return results_.read(state.key, kModelName); }

bool Campaign::go_back_if_state_is_lost(const UnitRow& unit) {
  const std::optional<StartingState> state = StartingState::of(unit);
  if (!state || results_.has(state->key, kModelName)) return false;
  log::warning("{}: unit {} needs a state that has been deleted, so the legs before it are done again", row_.name,
               unit.number);
  start_again_before(unit);
  return true;
}

void Campaign::do_again(UnitRow unit) const {
  results_.erase(unit.digest);
  ledger_.forget_result(unit);
  unit.state = UnitState::kWaiting;
  ledger_.save(unit);
}

ExportedFiles Campaign::files_of_unit(std::int64_t number) const {
  const std::optional<UnitRow> unit = ledger_.unit(row_.id, number);
  if (!unit || unit->state != UnitState::kDone)
    throw InputError{fmt::format("the campaign {} has no finished unit {}", row_.name, number)};
  return files_of(*unit);
}

ExportedFiles Campaign::files_of(const UnitRow& unit) const {
  std::string text = unit.text;
  for (const std::string& file : unit.files) {
    boost::replace_all(text, Json(file).dump(),
                       Json(absolute(folder_.data() / file).lexically_normal().string()).dump());
  }
  ExportedFiles files{{"unit.json", text + "\n"}};
  for (const std::string& name : kind().outputs()) {
    if (!policy().has_legs || results_.has(unit.digest, name)) files[name] = results_.read(unit.digest, name);
  }
  if (const std::optional<StartingState> state = StartingState::of(unit)) {
    if (results_.has(state->key, kModelName)) {
      files[state->file_name()] = bytes_of(*state);
    } else {
      log::warning("the state that unit {} starts from has been deleted; the legs before it make it again",
                   unit.number);
    }
  }
  Json whole = parse_exact_json(unit.text);
  whole.erase("leg");
  const Locate stored = [&](const std::string& name) { return folder_.data() / name; };
  for (auto& [name, bytes] : kind().parse(whole, stored)->side_files(/*is_finished=*/true)) {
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
