#include "server/claims.h"

#include "server/contribution_row.h"

namespace burro::server {
namespace {

Claim claim_in(const SqliteFile::Row& row) {
  return {contribution_in(row), row.getColumn("result").getString(), row.getColumn("is_paid").getInt() != 0};
}

Ruling ruling_in(const SqliteFile::Row& row) {
  return {row.getColumn("copy").getInt64(), row.getColumn("user").getInt64(), row.getColumn("is_valid").getInt() != 0};
}

}  // namespace

std::vector<Claim> Claims::on(std::int64_t campaign, const std::string& unit) const {
  return file_.all(claim_in, "SELECT * FROM claims WHERE campaign = ? AND unit = ? ORDER BY received", campaign, unit);
}

std::vector<std::pair<std::string, Claim>> Claims::in_campaign(std::int64_t campaign) const {
  std::vector<std::pair<std::string, Claim>> claims;
  file_.for_each(
      [&](const SqliteFile::Row& row) { claims.emplace_back(row.getColumn("unit").getString(), claim_in(row)); },
      "SELECT * FROM claims WHERE campaign = ?", campaign);
  return claims;
}

void Claims::add(std::int64_t campaign, const std::string& unit, const Claim& claim) {
  const Contribution& from = claim.from;
  file_.put("claims", campaign, unit, from.user, from.host, from.copy, from.sent, from.received, claim.result,
            claim.is_paid);
}

void Claims::forget(std::int64_t campaign, const std::string& unit, const std::string& result) {
  file_.run("DELETE FROM claims WHERE campaign = ? AND unit = ? AND result = ?", campaign, unit, result);
}

std::vector<Ruling> Claims::rulings() const { return file_.all(ruling_in, "SELECT * FROM rulings"); }

void Claims::add(const Ruling& ruling) { file_.put("rulings", ruling.copy, ruling.user, ruling.is_valid); }

void Claims::forget(const Ruling& ruling) {
  file_.run("DELETE FROM rulings WHERE copy = ? AND user = ? AND is_valid = ?", ruling.copy, ruling.user,
            ruling.is_valid);
}

}  // namespace burro::server
