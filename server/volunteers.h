// The part of the ledger that says who computed what, and who is not trusted.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace burro::server {

class SqliteFile;

// One volunteer's valid copy of a result. The ids are BOINC's, and the times are in seconds since 1970.
struct Contribution {
  std::int64_t user = 0;
  std::string user_name;
  std::int64_t host = 0;
  std::int64_t sent = 0;
  std::int64_t received = 0;
};

// As in "Ada (user 7, host 9) and Bo (user 2, host 3)".
std::string contributors_text(const std::vector<Contribution>& contributions);

struct Volunteer {
  std::int64_t user = 0;
  std::string name;
  std::int64_t refuted = 0;  // results
  bool is_distrusted = false;
};

class Volunteers {
 public:
  explicit Volunteers(SqliteFile& file) : file_{file} {}

  // The earliest comes first.
  [[nodiscard]] std::vector<Contribution> contributions(std::int64_t campaign, std::int64_t unit) const;
  void for_each_contribution(std::int64_t campaign,
                             const std::function<void(std::int64_t unit, const Contribution&)>& visit) const;
  void set_contributions(std::int64_t campaign, std::int64_t unit, const std::vector<Contribution>& contributions);

  // Returns the one whose id is `word`, or else all of that name, in any letter case.
  [[nodiscard]] std::vector<Volunteer> called(const std::string& word) const;
  // Those with a refuted result or without our trust, the most refuted first.
  [[nodiscard]] std::vector<Volunteer> suspects() const;
  void note_name(std::int64_t user, const std::string& name);
  void note_refuted(std::int64_t user, const std::string& name);

  void set_distrusted(std::int64_t user, bool is_distrusted);
  [[nodiscard]] std::set<std::int64_t> distrusted() const;
  // A result without contributions was computed here, or before the ledger kept them.
  [[nodiscard]] bool are_all_distrusted(const std::vector<Contribution>& contributions) const;
  // The units to which this user contributed, and nobody whom we trust.
  [[nodiscard]] std::vector<std::int64_t> units_resting_on(std::int64_t user, std::int64_t campaign) const;

 private:
  SqliteFile& file_;
};

}  // namespace burro::server
