#include "server/boinc/sanctions.h"

#include <fmt/core.h>

#include <numbers>

namespace burro::server {
namespace {

// One statement changes the copy and all three totals, so a repeat after a crash finds nothing to do. BOINC's recent
// average is in credit a day, with a half-life of a week.
void set_credit(BoincDatabase& database, const Ruling& ruling, const std::string& granted, double credit) {
  const double change = credit - std::stod(granted);
  std::string totals;
  for (const char* owner : {"u", "h", "t"}) {
    totals += fmt::format(
        ", {0}.total_credit = GREATEST(0, {0}.total_credit + {1}), {0}.expavg_credit = GREATEST(0, {0}.expavg_credit + "
        "{2})",
        owner, change, change * std::numbers::ln2 / 7);
  }
  database.query(fmt::format(R"(
UPDATE result r LEFT JOIN user u ON u.id = r.userid LEFT JOIN host h ON h.id = r.hostid LEFT JOIN team t ON t.id = u.teamid
SET r.validate_state = {}, r.outcome = {}, r.granted_credit = {}{} WHERE r.id = {} AND r.granted_credit = {})",
                             ruling.is_valid ? 1 : 2, ruling.is_valid ? "1" : "r.outcome", credit, totals, ruling.copy,
                             granted));
}

// Returns false while the validator may be about to write the copy's row itself.
bool apply_to_copy(BoincDatabase& database, const Ruling& ruling) {
  for (const BoincDatabase::Row& row : database.query(fmt::format(R"(
SELECT w.need_validate, r.granted_credit, w.canonical_credit, w.id FROM result r JOIN workunit w ON w.id = r.workunitid
WHERE r.id = {} AND r.userid = {})",
                                                                  ruling.copy, ruling.user))) {
    if (row[0] != "0") return false;
    set_credit(database, ruling, row[1], ruling.is_valid ? std::stod(row[2]) : 0);
  }
  return true;
}

}  // namespace

// BOINC's quota is for each core and day. It grows with each valid result, and never falls below `daily_result_quota`
// for an invalid one. A quota of 0 is set to that at the host's next request.
void apply_rulings(Ledger& ledger, BoincDatabase& database) {
  for (const Ruling& ruling : ledger.claims().rulings()) {
    if (!apply_to_copy(database, ruling)) continue;
    if (!ruling.is_valid) {
      database.query(fmt::format(R"(
UPDATE host_app_version v JOIN host h ON h.id = v.host_id SET v.consecutive_valid = 0, v.max_jobs_per_day = 0
WHERE h.userid = {})",
                                 ruling.user));
    }
    ledger.claims().forget(ruling);
  }
}

void apply_ban(BoincDatabase& database, std::int64_t user) {
  database.query(fmt::format("UPDATE host SET max_results_day = -1 WHERE userid = {} AND max_results_day <> -1", user));
  database.query(fmt::format(R"(
UPDATE result r JOIN workunit w ON w.id = r.workunitid
SET r.report_deadline = UNIX_TIMESTAMP() - 1, w.transition_time = UNIX_TIMESTAMP()
WHERE r.userid = {} AND r.server_state = 4 AND r.report_deadline >= UNIX_TIMESTAMP())",
                             user));
}

void lift_ban(BoincDatabase& database, std::int64_t user) {
  database.query(fmt::format("UPDATE host SET max_results_day = 0 WHERE userid = {} AND max_results_day = -1", user));
}

}  // namespace burro::server
