// Relays each run of a sweep in legs. Leg j of run r is the unit r * 1,000,000 + j, and both count from 1.
//
// It keeps nothing but the legs' rows: what comes next follows from the last leg of each run, and so from results
// alone.
#pragma once

#include "server/campaigns/halving.h"
#include "server/campaigns/legs.h"

namespace burro::server {

// What the rows of a run's legs need to know of the run.
struct RunPlan {
  std::uint64_t steps = 0;
  std::uint64_t steps_per_epoch = 0;
  std::uint64_t leg_steps = 0;
  train::Efforts efforts;
};

class Relay {
 public:
  static constexpr std::int64_t kUnitNumbersPerRun = 1'000'000;

  Relay(Ledger& ledger, const Campaign& campaign, std::optional<Halving> halving, std::string measure)
      : ledger_{ledger}, campaign_{campaign}, halving_{halving}, measure_{std::move(measure)} {}

  // `run` is the row that the whole run would have. Throws an InputError if it would take too many legs.
  [[nodiscard]] UnitRow first_leg(const UnitRow& run, const Json& canonical, const RunPlan& plan) const;
  [[nodiscard]] static std::string digest_of_run(const UnitRow& leg) { return leg.label.at("run"); }
  [[nodiscard]] static std::uint64_t steps_in(const UnitRow& leg);
  [[nodiscard]] static std::uint64_t epochs_before(const UnitRow& leg);

  [[nodiscard]] bool has_next_legs() const { return !legs_to_follow().empty(); }
  void make_next_legs() const;
  // Takes back all legs of this one's run.
  void start_again(const UnitRow& leg) const;
  // Removes all legs but the first of each run. Those that still follow from the results are then made again.
  void remove_later_legs() const;

  // Each run that has finished a leg, as if it were one unit with that leg's result. One that has not ended has the
  // status "running", or "stopped" if halving has left it behind.
  [[nodiscard]] std::vector<UnitRow> runs() const;

  struct Work {
    double done = 0;  // these are steps
    double planned = 0;
    double without_halving = 0;
  };
  [[nodiscard]] Work work() const;

 private:
  [[nodiscard]] std::vector<UnitRow> last_legs() const;
  [[nodiscard]] std::uint64_t end_of_rung(const Json& label, std::uint64_t rung) const;
  [[nodiscard]] bool are_all_legs_done() const;
  [[nodiscard]] bool is_over() const { return are_all_legs_done() && !has_next_legs(); }
  [[nodiscard]] bool ends_rung(const UnitRow& leg) const;
  [[nodiscard]] std::vector<UnitRow> legs_to_follow() const;
  [[nodiscard]] UnitRow leg_after(const UnitRow& before, const Json& canonical, const std::string& state) const;

  Ledger& ledger_;
  const Campaign& campaign_;
  std::optional<Halving> halving_;
  std::string measure_;
};

}  // namespace burro::server
