// Successive halving (Jamieson and Talwalkar, 2016): all settings run to a rung, and only the best go on to the next.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "server/campaigns/sweep/leaderboard.h"
#include "support/errors.h"
#include "workunits/fields.h"
#include "workunits/train/limits.h"

namespace burro::server {

struct Halving {
  std::uint64_t epochs = 1;  // of the first rung
  std::uint64_t factor = 3;

  // Throws an InputError.
  static Halving parse(const Json& object) {
    if (!object.is_object()) throw InputError{R"("halving" must be an object, such as {"epochs": 1, "factor": 3})"};
    require_known_keys(object, {"epochs", "factor"});
    return {count_field(object, "epochs", 1, kMaxEpochs).value_or(1),
            count_field(object, "factor", 2, 100).value_or(3)};
  }

  // Rungs count from 0.
  [[nodiscard]] std::uint64_t epochs_at(std::uint64_t rung) const {
    std::uint64_t reached = epochs;
    for (; rung > 0 && reached < kMaxEpochs; --rung) reached *= factor;
    return reached;
  }

  // Returns the numbers of the runs that go on. A setting's runs share their mean cost, and the earlier wins a tie. A
  // setting whose runs have all ended takes no place.
  [[nodiscard]] std::set<std::int64_t> survivors(const std::vector<UnitRow>& runs, const std::string& measure) const {
    const auto can_go_on = [](const UnitRow* run) { return run->summary.at("status") == "paused"; };
    std::map<std::string, std::vector<const UnitRow*>> by_setting;
    for (const UnitRow& run : runs) by_setting[key_of_setting(run.label)].push_back(&run);
    std::map<std::pair<double, std::int64_t>, const std::vector<const UnitRow*>*> ranking;
    for (const auto& [setting, own] : by_setting) {
      double sum = 0;
      for (const UnitRow* run : own) sum += cost_of(*run, measure);
      if (std::isfinite(sum) && std::any_of(own.begin(), own.end(), can_go_on))
        ranking[{sum / static_cast<double>(own.size()), own.front()->number}] = &own;
    }
    std::set<std::int64_t> numbers;
    for (std::size_t left = (by_setting.size() + factor - 1) / factor; const auto& [rank, own] : ranking) {
      if (left-- == 0) break;
      for (const UnitRow* run : *own) {
        if (can_go_on(run)) numbers.insert(run->number);
      }
    }
    return numbers;
  }
};

}  // namespace burro::server
