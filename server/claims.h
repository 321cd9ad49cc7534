// The part of the ledger that remembers who gave which result until a unit is done, and what that then proves of them.
#pragma once

#include "server/volunteers.h"

namespace burro::server {

struct Claim {
  Contribution from;
  std::string result;    // the digest of result.json
  bool is_paid = false;  // BOINC has found the copy valid
};

// What we have learnt of a copy, for BOINC's database, which may have been told otherwise.
struct Ruling {
  std::int64_t copy = 0;
  std::int64_t user = 0;
  bool is_valid = false;
};

// Units go by their digests here, since a leg that is made again may have another's number.
class Claims {
 public:
  explicit Claims(SqliteFile& file) : file_{file} {}

  [[nodiscard]] std::vector<Claim> on(std::int64_t campaign, const std::string& unit) const;
  // Each with its unit.
  [[nodiscard]] std::vector<std::pair<std::string, Claim>> in_campaign(std::int64_t campaign) const;
  void add(std::int64_t campaign, const std::string& unit, const Claim& claim);
  void forget(std::int64_t campaign, const std::string& unit, const std::string& result);

  [[nodiscard]] std::vector<Ruling> rulings() const;
  void add(const Ruling& ruling);
  void forget(const Ruling& ruling);

 private:
  SqliteFile& file_;
};

}  // namespace burro::server
