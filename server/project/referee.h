// Decides which result stands for a unit, and acts on what that proves of volunteers. docs/trust.md has the rules.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// A checked result, as it is handed in.
struct Delivery {
  Outputs outputs;
  std::vector<Contribution> contributions;  // none if it was computed here
  std::optional<std::int64_t> serial;       // of its job, likewise
  std::vector<Claim> outvoted;              // the other copies of that job
};

class Referee {
 public:
  enum class Reception : std::uint8_t { kAgrees, kOutvoted, kUndecided };

  explicit Referee(Project& project) : project_{project}, ledger_{project.ledger()} {}

  // Keeps the result, or compares it with the one that the unit has. The result of a unit that the ledger lacks waits
  // in the store.
  void accept(const std::string& name, std::int64_t number, const Delivery& delivery);
  // For a copy that came after its job was decided. It can confirm or contest a result, but never be the first.
  Reception weigh_late_copy(const std::string& name, std::int64_t number, const Claim& claim);
  // `result` is the digest of what was audited, and the verdict is empty if that passed.
  void note_audit(const std::string& name, std::int64_t number, const std::string& result, const std::string& verdict);

  // Accepts every result in the store whose unit has none.
  void accept_stored_results(const std::string& name);
  // Returns up to `count` waiting units, of one queue or of any, making them if need be. It returns none unless the
  // campaign is running, and none whose result is in the store.
  std::vector<UnitRow> waiting_units(const std::string& name, std::int64_t count,
                                     const std::optional<std::string>& queue = std::nullopt);

  // For a copy that is proven wrong. Its user goes on probation, and all that rests on them alone is withdrawn.
  void refute(const Contribution& copy);

 private:
  void transact(const std::function<void()>& change);
  void store(const Campaign& campaign, const std::string& digest, const std::optional<UnitRow>& unit,
             const Delivery& delivery);
  Reception weigh(Campaign& campaign, UnitRow unit, const std::vector<Claim>& claims, const std::string& result);
  void note_work(const Campaign& campaign, const UnitRow& unit, const Contribution& copy, const Json& result);
  bool accept_stored_result(Campaign& campaign, UnitRow unit);
  void save_as_done(Campaign& campaign, UnitRow unit, const Provenance& provenance);
  void settle_claims(const UnitRow& unit, const Provenance& provenance);
  void note_refuted(std::int64_t user, std::int64_t copy);

  Project& project_;
  Ledger& ledger_;
  std::set<std::int64_t> newly_doubted_;  // users whose results leave the answer when the transaction ends
  std::vector<std::pair<std::filesystem::path, std::string>> unwanted_;  // results to erase from their stores after it
};

}  // namespace burro::server
