#include "server/campaigns/training/legs.h"

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "worker/jobs/train/plan/shard_use.h"
#include "worker/jobs/train/state/state_file.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/train/limits.h"

namespace burro::server {
namespace {

// A modest line at home.
constexpr double kMegabitsDown = 50;
constexpr double kMegabitsUp = 10;

Seconds transfer_time(const Json& costs) {
  return Seconds{8e-6 * (costs.at("download_bytes").get<double>() / kMegabitsDown +
                         costs.at("upload_bytes").get<double>() / kMegabitsUp)};
}

}  // namespace

LegLength LegLength::parse(const Json& description) {
  LegLength length;
  length.steps_ = count_field(description, "leg_steps", 1, kMaxSteps);
  length.minutes_ = float_field(description, "leg_minutes", 1e-6F, 1e5F);
  const Json* device = find_field(description, "device");
  if ((length.steps_ && length.minutes_) || (device != nullptr && !length.minutes_))
    throw InputError{R"(give the length of a leg either as "leg_steps", or as "leg_minutes" on a "device")"};
  if (!length.minutes_) return length;
  if (device == nullptr)
    throw InputError{
        R"("leg_minutes" needs a "device": "h100", "h200", "cpu", or the samples a second of a `burro run`)"};
  if (is_rate(*device)) {
    length.samples_per_second_ = float_field(description, "device", 1e-3F, 1e20F);
  } else {
    length.is_for_core_ = choice_field(description, "device", {"cpu", "h100", "h200"}) == 0;
  }
  return length;
}

double LegLength::seconds_of_step(const train::CostEstimate& efforts, std::uint32_t batch, bool on_core) const {
  if (samples_per_second_) return batch / double{*samples_per_second_};
  return is_for_core_.value_or(on_core) ? efforts.step.core_seconds : efforts.step.h100_seconds;
}

std::uint32_t LegLength::steps(const train::CostEstimate& efforts, std::uint32_t batch) const {
  if (!minutes_) return static_cast<std::uint32_t>(steps_.value_or(kMaxSteps));
  return static_cast<std::uint32_t>(
      std::clamp(60.0 * *minutes_ / seconds_of_step(efforts, batch, false) + 0.5, 1.0, double{kMaxSteps}));
}

Json LegLength::costs(const TrainUnit& unit, const train::CostEstimate& efforts, std::uint32_t steps, bool is_of_round,
                      const Policy& policy) const {
  const auto [download, upload] = train::traffic_of(unit, is_of_round);
  return {{"steps", steps},
          {"download_bytes", !is_of_round && steps == unit.total_steps() ? 0 : download},
          {"upload_bytes", upload},
          {"seconds", steps * seconds_of_step(efforts, unit.batch, policy.run_on == Policy::RunOn::kCpu)}};
}

double transfer_over_work(const Json& costs) {
  return transfer_time(costs).count() / costs.at("seconds").get<double>();
}

std::string leg_costs_text(const Json& costs) {
  return fmt::format("{} step{}; a volunteer downloads {} and uploads {}", natural_in(costs.at("steps")),
                     costs.at("steps") == 1 ? "" : "s", format_bytes(costs.at("download_bytes")),
                     format_bytes(costs.at("upload_bytes")));
}

void warn_if_transfer_outweighs_work(const Json& costs) {
  if (transfer_over_work(costs) <= 1) return;
  log::warning("a leg of {} steps takes {} times as long to transfer, at {} Mbit/s down and {} up, as to compute; {}",
               natural_in(costs.at("steps")), format_count(std::round(10 * transfer_over_work(costs)) / 10),
               kMegabitsDown, kMegabitsUp, "longer legs, or rungs, waste less");
}

// They are text, since a label keeps no fractions as numbers.
Json efforts_json(const train::CostEstimate& efforts) {
  Json stored;
  for (const double number :
       {efforts.step.flops, efforts.step.core_seconds, efforts.tests.flops, efforts.tests.core_seconds})
    stored.push_back(fmt::format("{}", number));
  return stored;
}

train::CostEstimate efforts_in(const Json& stored) {
  const auto number = [&](std::size_t index) { return std::stod(stored.at(index).get<std::string>()); };
  return {{number(0), number(1)}, {number(2), number(3)}};
}

UnitRow row_of_leg(const UnitRow& pattern, Json canonical, const Leg& leg) {
  Json unit = parse_exact_json(pattern.text);
  unit["leg"] = leg.typed();
  canonical["leg"] = leg.canonical();
  return {.campaign = pattern.campaign,
          .text = exact_json_text(unit),
          .digest = unit_digest(canonical),
          .files = pattern.files,
          .needs = pattern.needs};
}

Policy TrainingCampaign::policy() const {
  Policy policy = Campaign::policy();
  policy.has_legs = row_.progress.contains("leg");
  return policy;
}

// A stored unit states what its shards hold, so this opens no file.
std::vector<std::string> TrainingCampaign::files_read_by(const UnitRow& unit) const {
  Json typed = parse_exact_json(unit.text);
  if (find_field(typed.at("data"), "tokens") == nullptr) return unit.files;
  Json leg = typed.value("leg", Json{});
  for (const char* key : {"leg", "init", "freeze"}) typed.erase(key);
  const Locate nowhere = [](const std::string& /*name*/) { return std::filesystem::path{}; };
  TrainUnit run = TrainUnit::parse(typed, nowhere, {.workers = leg.is_null() ? 0 : Leg::from_canonical(leg).workers});
  if (!leg.is_null()) {
    leg["after"] = unit.label.value("leg", unit.label).value("after", Json(0U));
    run.leg = Leg::from_canonical(leg);
  }
  const std::set<std::string> unread = train::unread_shards(run);
  std::vector<std::string> files = unit.files;
  std::erase_if(files, [&](const std::string& file) { return unread.contains(file); });
  return files;
}

Json TrainingCampaign::summary_of(const Json& result) const {
  const Json& epochs = result.at("epochs");
  Json metrics = result.at("status") != "diverged" && !epochs.empty()
                     ? epochs.at(result.value("best_epoch", epochs.size()) - 1)
                     : Json::object();
  metrics.erase("state");
  const Json scores = result.value("class_scores", Json::object());
  for (const auto& score : scores.items()) {
    if (score.value().is_number()) metrics[score.key()] = score.value();
  }
  Json summary{{"status", result.at("status")}, {"figures", metrics}};
  if (result.contains("best_epoch")) summary["best_epoch"] = result.at("best_epoch");
  if (result.at("unit").contains("leg")) summary.update({{"epochs", epochs.size()}, {"output", result.at("model")}});
  return summary;
}

}  // namespace burro::server
