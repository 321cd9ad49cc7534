// The states of a campaign in rounds, in its store of results.
//
// A merge is stored under a digest of all that went into it. So any process may make it at any time, without a lock,
// and a ledger from a backup finds it again.
#pragma once

#include "server/campaigns/campaign.h"
#include "server/campaigns/rounds/round_merge.h"

namespace burro::server {

class RoundStates {
 public:
  RoundStates(ResultStore& store, const OuterOptimizer& outer) : store_{store}, outer_{outer} {}

  StartingState add_first(const ModelFile& state);

  // The functions below take the finished legs of one round, in the order of their workers.
  [[nodiscard]] bool is_merged(const std::vector<UnitRow>& legs) const { return store_.find(key_of(legs)).has_value(); }
  void merge(const std::vector<UnitRow>& legs, std::uint32_t step);
  // Returns the state that the merge made, or nothing if the round has diverged.
  [[nodiscard]] std::optional<StartingState> state_after(const std::vector<UnitRow>& legs) const;

  // The store goes on knowing the merge.
  void drop(const StartingState& state);

 private:
  [[nodiscard]] std::string key_of(const std::vector<UnitRow>& legs) const;

  ResultStore& store_;
  OuterOptimizer outer_;
};

}  // namespace burro::server
