#include "server/volunteers.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "server/sqlite_file.h"

namespace burro::server {
namespace {

constexpr const char* kContributions = "SELECT * FROM contributions JOIN volunteers USING(user) WHERE campaign = ?";

Contribution contribution_in(const SqliteFile::Row& row) {
  return {.user = row.getColumn("user").getInt64(),
          .user_name = row.getColumn("name").getString(),
          .host = row.getColumn("host").getInt64(),
          .sent = row.getColumn("sent").getInt64(),
          .received = row.getColumn("received").getInt64()};
}

Volunteer volunteer_in(const SqliteFile::Row& row) {
  return {.user = row.getColumn("user").getInt64(),
          .name = row.getColumn("name").getString(),
          .refuted = row.getColumn("refuted").getInt64(),
          .is_distrusted = row.getColumn("is_distrusted").getInt() != 0};
}

}  // namespace

std::string contributors_text(const std::vector<Contribution>& contributions) {
  std::vector<std::string> parts;
  for (const Contribution& one : contributions)
    parts.push_back(fmt::format("{} (user {}, host {})", one.user_name, one.user, one.host));
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::vector<Contribution> Volunteers::contributions(std::int64_t campaign, std::int64_t unit) const {
  return file_.all(contribution_in, fmt::format("{} AND unit = ? ORDER BY received", kContributions), campaign, unit);
}

void Volunteers::for_each_contribution(std::int64_t campaign,
                                       const std::function<void(std::int64_t, const Contribution&)>& visit) const {
  file_.for_each([&](const SqliteFile::Row& row) { visit(row.getColumn("unit").getInt64(), contribution_in(row)); },
                 fmt::format("{} ORDER BY unit, received", kContributions), campaign);
}

void Volunteers::set_contributions(std::int64_t campaign, std::int64_t unit,
                                   const std::vector<Contribution>& contributions) {
  file_.run("DELETE FROM contributions WHERE campaign = ? AND unit = ?", campaign, unit);
  for (const Contribution& one : contributions) {
    note_name(one.user, one.user_name);
    file_.run("REPLACE INTO contributions VALUES(?, ?, ?, ?, ?, ?)", campaign, unit, one.user, one.host, one.sent,
              one.received);
  }
}

std::vector<Volunteer> Volunteers::called(const std::string& word) const {
  std::vector<Volunteer> found = file_.all(volunteer_in, "SELECT * FROM volunteers WHERE CAST(user AS TEXT) = ?", word);
  if (found.empty()) found = file_.all(volunteer_in, "SELECT * FROM volunteers WHERE name = ? COLLATE NOCASE", word);
  return found;
}

std::vector<Volunteer> Volunteers::suspects() const {
  return file_.all(volunteer_in, "SELECT * FROM volunteers WHERE refuted OR is_distrusted ORDER BY refuted DESC, user");
}

void Volunteers::note_name(std::int64_t user, const std::string& name) {
  file_.run("INSERT INTO volunteers(user, name) VALUES(?, ?) ON CONFLICT DO UPDATE SET name = excluded.name", user,
            name);
}

void Volunteers::note_refuted(std::int64_t user, const std::string& name) {
  file_.transact([&] {
    note_name(user, name);
    file_.run("UPDATE volunteers SET refuted = refuted + 1 WHERE user = ?", user);
  });
}

void Volunteers::set_distrusted(std::int64_t user, bool is_distrusted) {
  file_.run("UPDATE volunteers SET is_distrusted = ? WHERE user = ?", static_cast<int>(is_distrusted), user);
}

std::set<std::int64_t> Volunteers::distrusted() const {
  const std::vector users = file_.all(SqliteFile::number_in, "SELECT user FROM volunteers WHERE is_distrusted");
  return {users.begin(), users.end()};
}

bool Volunteers::are_all_distrusted(const std::vector<Contribution>& contributions) const {
  return !contributions.empty() &&
         std::all_of(contributions.begin(), contributions.end(), [&](const Contribution& one) {
           return file_.number("SELECT is_distrusted FROM volunteers WHERE user = ?", one.user) != 0;
         });
}

std::vector<std::int64_t> Volunteers::units_resting_on(std::int64_t user, std::int64_t campaign) const {
  return file_.all(SqliteFile::number_in, R"(
SELECT unit FROM contributions JOIN volunteers USING(user) WHERE campaign = ?
GROUP BY unit HAVING min(is_distrusted) AND max(user = ?))",
                   campaign, user);
}

}  // namespace burro::server
