// What a sweep's file asks for.
#pragma once

#include "server/campaigns/sweep/halving.h"
#include "server/campaigns/sweep/search_space.h"
#include "server/campaigns/training/legs.h"

namespace burro::server {

struct SweepConfig {
  Json unit;                   // with a held-out set, if the measure needs one
  std::string measure;         // empty: the most telling metric of the held-out set
  std::vector<Json> settings;  // of the grid and the random sample; none for a swarm
  std::vector<Json> seeds;     // none: the unit's own
  std::uint64_t folds = 0;     // each setting and seed is run once for each
  std::uint64_t seed = 0;      // of the sample or the swarm
  std::vector<Dimension> swarm;
  std::uint64_t particles = 0;
  std::uint64_t generations = 0;
  LegLength leg_length;
  std::optional<Halving> halving;

  // The description's "unit" must be an object. Throws an InputError.
  static SweepConfig parse(const Json& description);

  // Gives a unit the folds, or a holdout if the measure needs one and the unit has none.
  void add_holdout_to(Json& training_unit) const;
  // Returns the setting with each seed and each fold.
  [[nodiscard]] std::vector<Json> runs_of(const Json& setting) const;
};

}  // namespace burro::server
