// The course of a campaign in rounds, as its legs' rows tell it.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

class RoundsRecord {
 public:
  // Takes the rows in the order of their numbers.
  void add(const UnitRow& leg);

  // The rounds that have a result, the latest first.
  [[nodiscard]] Table table(std::size_t rows) const;
  [[nodiscard]] Json json(std::size_t rows) const;
  [[nodiscard]] std::vector<Chart> charts() const;
  // The digests of what each finished leg was given and gave.
  [[nodiscard]] const Table& legs() const { return legs_; }
  [[nodiscard]] std::uint64_t diverged_legs() const;

 private:
  struct Round {
    std::uint64_t number = 0;
    std::map<std::string, double> sums;    // of the workers' training figures
    std::map<std::string, double> scores;  // of the state that it ended with
    std::uint64_t summed = 0;
    std::vector<std::uint64_t> diverged;  // workers

    [[nodiscard]] std::map<std::string, double> figures() const;
  };

  std::map<std::uint64_t, Round> rounds_;  // by their last steps
  Table legs_{.headings = {"unit", "round", "worker", "after_step", "until_step", "scored_samples", "status",
                           "state_sha256", "unit_sha256", "output_sha256"}};
};

}  // namespace burro::server
