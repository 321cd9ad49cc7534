#include "server/volunteers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "server/contribution_row.h"
#include "workunits/json.h"

namespace burro::server {
namespace {

Volunteer volunteer_in(const SqliteFile::Row& row) {
  const auto flag = [&](const char* column) { return row.getColumn(column).getInt() != 0; };
  return {.user = row.getColumn("user").getInt64(),
          .profile = {row.getColumn("name").getString(), flag("shows_hosts"), flag("may_export")},
          .refuted = row.getColumn("refuted").getInt64(),
          .probation = row.getColumn("probation").getInt64(),
          .doubted_until = row.getColumn("doubted_until").getInt64(),
          .is_distrusted = flag("is_distrusted"),
          .is_banned = flag("is_banned")};
}

Deficit deficit_in(const SqliteFile::Row& row) { return parse_stored_json(row.getColumn("deficit").getText()); }

}  // namespace

std::array<std::string, 3> Contribution::public_cells() const {
  if (!profile.may_export) return {};
  return {std::to_string(user), profile.name, profile.shows_hosts ? std::to_string(host) : ""};
}

std::string contributors_text(const std::vector<Contribution>& contributions) {
  std::vector<std::string> parts;
  for (const Contribution& one : contributions) {
    const std::string host = one.profile.shows_hosts ? fmt::format(", host {}", one.host) : "";
    parts.push_back(one.profile.name.empty() ? "a former volunteer"
                                             : fmt::format("{} (user {}{})", one.profile.name, one.user, host));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

void Volunteer::put_on_probation() {
  constexpr std::int64_t kForEachRefuted = 10;
  constexpr std::int64_t kLongest = 1000;
  probation = std::min(kForEachRefuted * refuted, kLongest);
}

void Volunteer::end_probation() {
  probation = 0;
  doubted_until = seconds_since_1970();
}

std::vector<Contribution> Volunteers::contributions(std::int64_t campaign, std::int64_t unit) const {
  std::vector<Contribution> all = file_.all(
      contribution_in, "SELECT * FROM contributions WHERE campaign = ? AND unit = ? ORDER BY received", campaign, unit);
  for (Contribution& one : all) one.profile = with_id(one.user).profile;
  return all;
}

void Volunteers::for_each_contribution(std::int64_t campaign,
                                       const std::function<void(std::int64_t, const Contribution&)>& visit) const {
  std::map<std::int64_t, Profile> profiles;
  for (const Volunteer& one : all()) profiles[one.user] = one.profile;
  const auto visit_row = [&](const SqliteFile::Row& row) {
    Contribution one = contribution_in(row);
    one.profile = profiles[one.user];
    visit(row.getColumn("unit").getInt64(), one);
  };
  file_.for_each(visit_row, "SELECT * FROM contributions WHERE campaign = ? ORDER BY unit, received", campaign);
}

bool Volunteers::have_contributed_to(std::int64_t campaign) const {
  return file_.number("SELECT 1 FROM contributions WHERE campaign = ? LIMIT 1", campaign) != 0;
}

void Volunteers::set_contributions(std::int64_t campaign, std::int64_t unit,
                                   const std::vector<Contribution>& contributions) {
  file_.run("DELETE FROM contributions WHERE campaign = ? AND unit = ?", campaign, unit);
  for (const Contribution& one : contributions) {
    file_.put("contributions", campaign, unit, one.user, one.host, one.copy, one.sent, one.received);
    if (!knows(one.user)) save({.user = one.user});
  }
}

std::vector<std::int64_t> Volunteers::units_of(std::int64_t user, std::int64_t campaign) const {
  return file_.all(SqliteFile::number_in,
                   "SELECT unit FROM contributions INDEXED BY contributions_by_user WHERE user = ? AND campaign = ?",
                   user, campaign);
}

bool Volunteers::knows(std::int64_t user) const {
  return file_.number("SELECT 1 FROM volunteers WHERE user = ?", user) != 0;
}

Volunteer Volunteers::with_id(std::int64_t user) const {
  return file_.one(volunteer_in, "SELECT * FROM volunteers WHERE user = ?", user).value_or(Volunteer{.user = user});
}

std::vector<Volunteer> Volunteers::called(const std::string& word) const {
  std::vector<Volunteer> found = file_.all(volunteer_in, "SELECT * FROM volunteers WHERE CAST(user AS TEXT) = ?", word);
  if (found.empty() && !word.empty())
    found = file_.all(volunteer_in, "SELECT * FROM volunteers WHERE name = ? COLLATE NOCASE", word);
  return found;
}

std::vector<Volunteer> Volunteers::all() const { return file_.all(volunteer_in, "SELECT * FROM volunteers"); }

std::vector<Volunteer> Volunteers::suspects() const {
  return file_.all(volunteer_in, "SELECT * FROM volunteers WHERE refuted OR is_distrusted ORDER BY refuted DESC, user");
}

void Volunteers::save(const Volunteer& volunteer) {
  const Profile& profile = volunteer.profile;
  file_.put("volunteers", volunteer.user, profile.name, profile.shows_hosts, profile.may_export, volunteer.refuted,
            volunteer.probation, volunteer.doubted_until, volunteer.is_distrusted, volunteer.is_banned);
}

void Volunteers::change(std::int64_t user, const std::function<void(Volunteer&)>& edit) {
  file_.transact([&] {
    Volunteer volunteer = with_id(user);
    edit(volunteer);
    save(volunteer);
  });
}

void Volunteers::note_profile(std::int64_t user, const Profile& profile) {
  if (with_id(user).profile != profile) change(user, [&](Volunteer& volunteer) { volunteer.profile = profile; });
}

bool Volunteers::vouch_for(const std::vector<Contribution>& copies) const {
  return std::any_of(copies.begin(), copies.end(), [&](const Contribution& one) {
    const Volunteer volunteer = with_id(one.user);
    return volunteer.is_trusted() && (volunteer.doubted_until == 0 || one.received > volunteer.doubted_until);
  });
}

std::size_t Volunteers::votes_of(const std::vector<Contribution>& copies) const {
  std::set<std::int64_t> users;
  for (const Contribution& one : copies) {
    if (!with_id(one.user).is_distrusted) users.insert(one.user);
  }
  return vouch_for(copies) ? users.size() : 0;
}

bool Volunteers::note_finds(const Contribution& copy, const Finds& finds) {
  std::map<std::string, Deficit> deficits;
  bool is_refuted = false;
  for (const std::string& owner : {fmt::format("user {}", copy.user), fmt::format("host {}", copy.host)}) {
    const Deficit before = file_.one(deficit_in, "SELECT * FROM deficits WHERE owner = ?", owner).value_or(Deficit{});
    is_refuted = refutes(deficits[owner] = next_deficit(before, finds)) || is_refuted;
  }
  for (const auto& [owner, deficit] : deficits)
    file_.put("deficits", owner, Json(is_refuted ? Deficit{} : deficit).dump());
  return is_refuted;
}

}  // namespace burro::server
