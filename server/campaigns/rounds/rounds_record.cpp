#include "server/campaigns/rounds/rounds_record.h"

#include <fmt/ranges.h>

#include <set>

#include "workunits/train/leg.h"

namespace burro::server {

std::map<std::string, double> RoundsRecord::Round::figures() const {
  std::map<std::string, double> all = scores;
  for (const auto& [name, sum] : sums) all[name] = sum / static_cast<double>(summed);
  return all;
}

void RoundsRecord::add(const UnitRow& leg) {
  if (leg.state != UnitState::kDone) return;
  const Leg part = Leg::from_canonical(leg.label.at("leg"));
  const std::uint64_t number = natural_in(leg.label.at("round"));
  legs_.rows.push_back({std::to_string(leg.number), part.only_scores() ? "" : std::to_string(number),
                        std::to_string(part.worker), std::to_string(part.after), std::to_string(part.until),
                        std::to_string(part.scored), leg.summary.at("status"), part.digest, leg.digest,
                        leg.summary.at("output")});
  for (const auto& figure : leg.summary.at("figures").items()) {
    const bool is_score = figure.key().starts_with("holdout_") || figure.key().starts_with("test_");
    if (is_score) rounds_[part.after].scores[figure.key()] = figure.value();
    if (!is_score) rounds_[part.until].sums[figure.key()] += figure.value().get<double>();
  }
  if (part.only_scores()) return;
  Round& round = rounds_[part.until];
  round.number = number;
  if (leg.summary.at("status") == "diverged") {
    round.diverged.push_back(part.worker);
  } else {
    ++round.summed;
  }
}

std::uint64_t RoundsRecord::diverged_legs() const {
  std::uint64_t count = 0;
  for (const auto& [step, round] : rounds_) count += round.diverged.size();
  return count;
}

Table RoundsRecord::table(std::size_t rows) const {
  std::set<std::string> names;
  for (const auto& [step, round] : rounds_) {
    for (const auto& [name, value] : round.figures()) names.insert(name);
  }
  const bool has_diverged = diverged_legs() > 0;
  Table table{.title = "Latest rounds", .headings = {"round", "step"}};
  table.headings.insert(table.headings.end(), names.begin(), names.end());
  if (has_diverged) table.headings.emplace_back("diverged_workers");
  for (auto entry = rounds_.rbegin(); entry != rounds_.rend() && table.rows.size() < rows; ++entry) {
    const auto& [step, round] = *entry;
    const std::map<std::string, double> figures = round.figures();
    std::vector<std::string> cells{std::to_string(round.number), std::to_string(step)};
    for (const std::string& name : names)
      cells.push_back(figures.contains(name) ? fmt::format("{:#.5g}", figures.at(name)) : "");
    if (has_diverged) cells.push_back(fmt::format("{}", fmt::join(round.diverged, " ")));
    table.rows.push_back(std::move(cells));
  }
  return table;
}

Json RoundsRecord::json(std::size_t rows) const {
  Json list = Json::array();
  for (auto entry = rounds_.rbegin(); entry != rounds_.rend() && list.size() < rows; ++entry) {
    const auto& [step, round] = *entry;
    list.push_back(
        {{"round", round.number}, {"step", step}, {"figures", round.figures()}, {"diverged_workers", round.diverged}});
  }
  return list;
}

std::vector<Chart> RoundsRecord::charts() const {
  std::vector<Chart> charts;
  for (const std::string metric : {"loss", "accuracy", "psnr"}) {
    Chart chart{.title = "The model's " + metric, .x_label = "step", .y_label = metric};
    for (const auto& [key, name] : {std::pair{metric, "training"}, {"holdout_" + metric, "holdout"}}) {
      Series series{.name = name};
      for (const auto& [step, round] : rounds_) {
        if (const auto figures = round.figures(); figures.contains(key))
          series.points.push_back({static_cast<double>(step), figures.at(key)});
      }
      if (!series.points.empty()) chart.series.push_back(std::move(series));
    }
    if (!chart.series.empty()) charts.push_back(std::move(chart));
  }
  return charts;
}

}  // namespace burro::server
