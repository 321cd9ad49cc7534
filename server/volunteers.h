// The part of the ledger that says who computed what, and how far each is trusted. docs/trust.md has the rules.
#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

#include "server/deficit.h"

namespace burro::server {

class SqliteFile;

inline std::int64_t seconds_since_1970() { return std::time(nullptr); }

// What BOINC lets us say of a user. A deleted account has an empty one. No other place holds a user's name.
struct Profile {
  std::string name;
  bool shows_hosts = false;
  bool may_export = false;

  bool operator==(const Profile&) const = default;
};

// One volunteer's copy of a result. The ids are BOINC's, and the times are in seconds since 1970.
struct Contribution {
  std::int64_t user = 0;
  std::int64_t host = 0;
  std::int64_t copy = 0;
  std::int64_t sent = 0;
  std::int64_t received = 0;
  Profile profile;  // only where the ledger or BOINC's database gave the contribution

  // The user, the name and the host, for an export. What the profile hides is empty.
  [[nodiscard]] std::array<std::string, 3> public_cells() const;
};

// As in "Ada (user 7, host 9) and Bo (user 2)", for anyone's eyes.
std::string contributors_text(const std::vector<Contribution>& contributions);

struct Volunteer {
  std::int64_t user = 0;
  Profile profile;
  std::int64_t refuted = 0;        // results
  std::int64_t probation = 0;      // how many results others have yet to confirm before the user is trusted again
  std::int64_t doubted_until = 0;  // when the latest probation ended, or 0
  bool is_distrusted = false;      // by the operator
  bool is_banned = false;          // and so distrusted too

  [[nodiscard]] bool is_trusted() const { return !is_distrusted && probation == 0; }
  void put_on_probation();
  void end_probation();
};

class Volunteers {
 public:
  explicit Volunteers(SqliteFile& file) : file_{file} {}

  // The earliest comes first.
  [[nodiscard]] std::vector<Contribution> contributions(std::int64_t campaign, std::int64_t unit) const;
  void for_each_contribution(std::int64_t campaign,
                             const std::function<void(std::int64_t unit, const Contribution&)>& visit) const;
  [[nodiscard]] bool have_contributed_to(std::int64_t campaign) const;
  void set_contributions(std::int64_t campaign, std::int64_t unit, const std::vector<Contribution>& contributions);
  [[nodiscard]] std::vector<std::int64_t> units_of(std::int64_t user, std::int64_t campaign) const;

  [[nodiscard]] bool knows(std::int64_t user) const;
  // A user of whom nothing is known is trusted.
  [[nodiscard]] Volunteer with_id(std::int64_t user) const;
  // Returns the one whose id is `word`, or else all of that name, in any letter case.
  [[nodiscard]] std::vector<Volunteer> called(const std::string& word) const;
  [[nodiscard]] std::vector<Volunteer> all() const;
  // Those with a refuted result or without our trust, the most refuted first.
  [[nodiscard]] std::vector<Volunteer> suspects() const;
  void save(const Volunteer& volunteer);
  void change(std::int64_t user, const std::function<void(Volunteer&)>& edit);
  void note_profile(std::int64_t user, const Profile& profile);

  // Whether one of these copies is from a user who was trusted then, and has been ever since.
  [[nodiscard]] bool vouch_for(const std::vector<Contribution>& copies) const;
  // The number of users behind copies that agree. Distrusted ones do not count, and none does unless one vouches.
  [[nodiscard]] std::size_t votes_of(const std::vector<Contribution>& copies) const;

  // Adds a result to its host's and its user's deficits. Returns whether either refutes, and then clears both.
  bool note_finds(const Contribution& copy, const Finds& finds);

 private:
  SqliteFile& file_;
};

}  // namespace burro::server
