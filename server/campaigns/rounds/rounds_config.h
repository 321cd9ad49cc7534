// What the file of a campaign in rounds asks for.
#pragma once

#include "server/campaigns/rounds/round_merge.h"
#include "server/campaigns/training/legs.h"
#include "server/campaigns/training/stored_units.h"
#include "support/errors.h"
#include "workunits/data/data_options.h"
#include "workunits/fields.h"

namespace burro::server {

struct RoundsConfig {
  Json unit;  // with a held-out set
  std::uint32_t workers = 0;
  LegLength leg_length;
  OuterOptimizer outer;
  bool keeps_states = true;  // of past rounds, from which their legs can be repeated
  bool packs = true;         // the uploads

  // The description's "unit" must be an object. Throws an InputError.
  static RoundsConfig parse(const Json& description) {
    require_campaign_keys(description,
                          {"unit", "workers", "leg_steps", "leg_minutes", "device", "outer", "keep_states", "pack"});
    RoundsConfig config{
        .unit = training_unit_of(description),
        .workers = static_cast<std::uint32_t>(count_field(description, "workers", 1, kMaxWorkers).value_or(0)),
        .leg_length = LegLength::parse(description),
        .keeps_states = flag_field(description, "keep_states").value_or(true),
        .packs = flag_field(description, "pack").value_or(true)};
    if (config.workers == 0) throw InputError{R"("workers" is missing; it is the number of legs in each round)"};
    if (!config.leg_length.is_given()) throw InputError{R"(rounds need "leg_steps", or "leg_minutes" on a "device")"};
    if (const Json* outer = find_field(description, "outer")) {
      if (!outer->is_object()) throw InputError{R"("outer" must be an object, such as {"rate": 1, "momentum": 0.6})"};
      require_known_keys(*outer, {"rate", "momentum"});
      config.outer.rate = float_field(*outer, "rate", 1e-6F, 1000).value_or(config.outer.rate);
      config.outer.momentum = float_field(*outer, "momentum", 0, 0.9999F).value_or(config.outer.momentum);
      if (config.outer.momentum < 1e-6F) config.outer.momentum = 0;
    }
    if (Json& data = config.unit["data"]; data.is_object() && !data.contains("folds") && !names_holdout_files(data))
      data.emplace("holdout", "0.1");
    return config;
  }
};

}  // namespace burro::server
