#include "server/campaigns/leaderboard.h"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <set>

#include "workunits/exact_json.h"

namespace burro::server {
namespace {

double sign_of(const std::string& measure) { return measure.ends_with("loss") ? 1 : -1; }

std::string cell_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : exact_json_text(value);
}

std::string without_seed(Json setting) {
  setting.erase("seed");
  return exact_json_text(setting);
}

}  // namespace

double cost_of(const UnitRow& unit, const std::string& measure) {
  const bool counts = unit.state == UnitState::kDone && unit.summary.at("status") == "done" &&
                      unit.summary.at("figures").contains(measure);
  return counts ? sign_of(measure) * unit.summary["figures"][measure].get<double>()
                : std::numeric_limits<double>::infinity();
}

std::string setting_text(const Json& setting) {
  std::vector<std::string> parts;
  for (const auto& item : setting.items()) parts.push_back(item.key() + " " + cell_text(item.value()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Leaderboard::Leaderboard(std::vector<UnitRow> finished, std::string measure) : measure_{std::move(measure)} {
  for (const UnitRow& unit : finished) costs_by_setting_[without_seed(unit.label)].push_back(cost_of(unit, measure_));
  std::vector<std::tuple<double, double, std::size_t>> order;
  for (const UnitRow& unit : finished) order.emplace_back(mean_cost(unit), cost_of(unit, measure_), order.size());
  std::sort(order.begin(), order.end());
  for (const auto& [mean, cost, index] : order) ranked_.push_back(std::move(finished[index]));
}

double Leaderboard::mean_cost(const UnitRow& unit) const {
  const std::vector<double>& costs = costs_by_setting_.at(without_seed(unit.label));
  return std::accumulate(costs.begin(), costs.end(), 0.0) / static_cast<double>(costs.size());
}

std::vector<UnitRow> Leaderboard::leaders(std::size_t count) const {
  std::vector<UnitRow> units;
  for (const UnitRow& unit : ranked_) {
    if (units.size() < count && std::isfinite(cost_of(unit, measure_))) units.push_back(unit);
  }
  return units;
}

std::optional<double> Leaderboard::mean_over_seeds(const UnitRow& unit) const {
  const double mean = mean_cost(unit);
  const bool has_others = costs_by_setting_.at(without_seed(unit.label)).size() > 1;
  return has_others && std::isfinite(mean) ? std::optional{sign_of(measure_) * mean} : std::nullopt;
}

Table Leaderboard::table(std::size_t rows) const {
  std::set<std::string> keys;
  std::set<std::string> metrics;
  for (const UnitRow& unit : ranked_) {
    for (const auto& item : unit.label.items()) keys.insert(item.key());
    for (const auto& item : unit.summary.at("figures").items()) metrics.insert(item.key());
  }
  metrics.erase(measure_);
  const bool has_means = costs_by_setting_.size() < ranked_.size();
  Table table{.title = "Leaderboard", .headings = {"rank", "unit", measure_}};
  if (has_means) table.headings.emplace_back("mean_over_seeds");
  table.headings.insert(table.headings.end(), keys.begin(), keys.end());
  table.headings.insert(table.headings.end(), metrics.begin(), metrics.end());
  table.headings.emplace_back("status");

  for (std::size_t rank = 0; rank < std::min(rows, ranked_.size()); ++rank) {
    const UnitRow& unit = ranked_[rank];
    const auto metric = [&](const std::string& name) {
      const Json& all = unit.summary.at("figures");
      return all.contains(name) ? fmt::format("{:#.5g}", all[name].get<double>()) : "";
    };
    std::vector<std::string> cells{std::to_string(rank + 1), std::to_string(unit.number), metric(measure_)};
    if (const std::optional<double> mean = mean_over_seeds(unit); has_means) {
      cells.push_back(mean ? fmt::format("{:#.5g}", *mean) : "");
    }
    for (const std::string& key : keys) cells.push_back(unit.label.contains(key) ? cell_text(unit.label[key]) : "");
    for (const std::string& name : metrics) cells.push_back(metric(name));
    cells.push_back(unit.summary.at("status"));
    table.rows.push_back(std::move(cells));
  }
  return table;
}

Json Leaderboard::json(std::size_t rows) const {
  Json list = Json::array();
  for (std::size_t rank = 0; rank < std::min(rows, ranked_.size()); ++rank) {
    const UnitRow& unit = ranked_[rank];
    Json& entry = list.emplace_back(unit.summary);
    entry["unit"] = unit.number;
    entry["setting"] = Json::parse(exact_json_text(unit.label));
    if (const std::optional<double> mean = mean_over_seeds(unit)) entry["mean_over_seeds"] = *mean;
  }
  return list;
}

}  // namespace burro::server
