// What sweeps and rounds share: their base class, and the length of a leg, its cost and its row.
#pragma once

#include "server/campaigns/campaign.h"
#include "worker/jobs/train/kind.h"

namespace burro::server {

// A campaign file gives it in steps, or in minutes on a device.
class LegLength {
 public:
  // Throws an InputError.
  static LegLength parse(const Json& description);

  [[nodiscard]] bool is_given() const { return steps_ || minutes_; }
  // Without a length, there is no limit.
  [[nodiscard]] std::uint32_t steps(const train::CostEstimate& efforts, std::uint32_t batch) const;
  // For a campaign's progress: the bytes that such a leg moves, and its time on the fastest device that may take it.
  [[nodiscard]] Json costs(const TrainUnit& unit, const train::CostEstimate& efforts, std::uint32_t steps,
                           bool is_of_round, const Policy& policy) const;

 private:
  [[nodiscard]] double seconds_of_step(const train::CostEstimate& efforts, std::uint32_t batch, bool on_core) const;

  std::optional<std::uint64_t> steps_;
  std::optional<float> minutes_;
  std::optional<float> samples_per_second_;
  std::optional<bool> is_for_core_;
};

// These take what LegLength::costs() returns.
double transfer_over_work(const Json& costs);
std::string leg_costs_text(const Json& costs);
void warn_if_transfer_outweighs_work(const Json& costs);

// An estimate as a label or a campaign's progress keeps them.
Json efforts_json(const train::CostEstimate& efforts);
train::CostEstimate efforts_in(const Json& stored);

// Returns a waiting row for a leg of the run. The row `pattern` and `canonical` may be of the run, or of any leg of it.
UnitRow row_of_leg(const UnitRow& pattern, Json canonical, const Leg& leg);

// A campaign's next legs or generations follow from its results, so all that it can make are certain.
class TrainingCampaign : public Campaign {
 public:
  using Campaign::Campaign;

  [[nodiscard]] const Kind& kind() const final { return train::kind(); }
  // The progress of a campaign in legs holds the costs of a `leg`.
  [[nodiscard]] Policy policy() const final;
  void make_certain_units(const std::function<bool(const std::string&)>& /*was_made*/) final {
    if (row_.state != CampaignState::kCancelled) make_units(1, std::nullopt);
  }
  [[nodiscard]] Json summary_of(const Json& result) const final;
  [[nodiscard]] std::vector<std::string> files_read_by(const UnitRow& unit) const final;
};

}  // namespace burro::server
