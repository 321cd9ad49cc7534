#include "server/boinc/privacy.h"

#include <fmt/ranges.h>

#include <span>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"

namespace burro::server {
namespace {

// BOINC deletes an account in one of two ways: it drops the row, or keeps it with a key that begins with "deleted".
// As in its db_dump, statistics need consent only if the project has enabled that question.
constexpr std::string_view kProfilesQuery = R"(
SELECT u.id, u.name, u.show_hosts != 0, NOT EXISTS(
  SELECT 1 FROM consent_type t WHERE t.shortname = 'STATSEXPORT' AND t.enabled AND NOT EXISTS(
    SELECT 1 FROM latest_consent c WHERE c.userid = u.id AND c.consent_type_id = t.id AND c.consent_flag))
FROM user u WHERE u.authenticator NOT LIKE 'deleted%' AND u.id IN ({}))";

std::map<std::int64_t, Profile> profiles_in(BoincDatabase& database, std::span<const Volunteer> volunteers) {
  std::vector<std::int64_t> ids;
  for (const Volunteer& one : volunteers) ids.push_back(one.user);
  std::map<std::int64_t, Profile> profiles;
  for (const BoincDatabase::Row& row : database.query(fmt::format(kProfilesQuery, fmt::join(ids, ","))))
    profiles[std::stoll(row.at(0))] = {
        .name = visible(row.at(1)), .shows_hosts = row.at(2) == "1", .may_export = row.at(3) == "1"};
  return profiles;
}

}  // namespace

void sync_profiles(Ledger& ledger, BoincDatabase& database) {
  constexpr std::size_t kBatch = 1000;
  const std::vector<Volunteer> all = ledger.volunteers().all();
  for (std::size_t first = 0; first < all.size(); first += kBatch) {
    const std::span<const Volunteer> batch = std::span{all}.subspan(first, std::min(kBatch, all.size() - first));
    std::map<std::int64_t, Profile> profiles = profiles_in(database, batch);
    if (std::ranges::all_of(batch, [&](const Volunteer& one) { return one.profile == profiles[one.user]; })) continue;
    ledger.transact([&] {
      for (const Volunteer& one : batch) ledger.volunteers().note_profile(one.user, profiles[one.user]);
    });
  }
}

void try_to_sync_profiles(Project& project) try {
  if (std::optional<BoincDatabase> database = BoincDatabase::of(project.root()))
    sync_profiles(project.ledger(), *database);
} catch (const MachineError& error) {
  log::warning("the volunteers' names and privacy settings are as they were last read: {}", error.what());
}

}  // namespace burro::server
