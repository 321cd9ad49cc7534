#include "server/campaigns/sweep/leaderboard.h"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <set>

#include "server/campaigns/sweep/search_space.h"
#include "workunits/exact_json.h"

namespace burro::server {
namespace {

double sign_of(const std::string& measure) { return measure.ends_with("loss") ? 1 : -1; }

double mean_of(const std::vector<double>& costs) {
  return std::accumulate(costs.begin(), costs.end(), 0.0) / static_cast<double>(costs.size());
}

std::string cell_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : exact_json_text(value);
}

// A run that is over comes before one that has got so many epochs far, and that before one that has diverged.
std::int64_t reach_of(const UnitRow& unit) {
  if (unit.summary.at("status") == "done") return std::numeric_limits<std::int64_t>::max();
  return unit.summary.at("status") == "diverged" ? -1 : unit.summary.at("epochs").get<std::int64_t>();
}

}  // namespace

std::string key_of_setting(Json setting) {
  setting.erase("seed");
  setting.erase(kFoldKey);
  return exact_json_text(setting);
}

double cost_of(const UnitRow& unit, const std::string& measure) {
  const bool counts = unit.state == UnitState::kDone && unit.summary.at("figures").contains(measure);
  return counts ? sign_of(measure) * unit.summary["figures"][measure].get<double>()
                : std::numeric_limits<double>::infinity();
}

std::string setting_text(const Json& setting) {
  std::vector<std::string> parts;
  for (const auto& item : setting.items()) parts.push_back(item.key() + " " + cell_text(item.value()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Leaderboard::Leaderboard(std::vector<UnitRow> finished, std::string measure)
    : measure_{std::move(measure)}, has_folds_{!finished.empty() && finished.front().label.contains(kFoldKey)} {
  for (const UnitRow& unit : finished) costs_by_setting_[key_of_setting(unit.label)].push_back(cost_of(unit, measure_));
  std::vector<std::tuple<std::int64_t, std::ptrdiff_t, double, double, std::size_t>> order;
  for (const UnitRow& unit : finished) {
    const bool counts_runs = has_folds_ && std::isfinite(mean_cost(unit));
    const std::ptrdiff_t runs = counts_runs ? std::ssize(costs_by_setting_.at(key_of_setting(unit.label))) : 0;
    order.emplace_back(-reach_of(unit), -runs, mean_cost(unit), cost_of(unit, measure_), order.size());
  }
  std::sort(order.begin(), order.end());
  for (const auto& [reach, runs, mean, cost, index] : order) ranked_.push_back(std::move(finished[index]));
}

double Leaderboard::mean_cost(const UnitRow& unit) const {
  return mean_of(costs_by_setting_.at(key_of_setting(unit.label)));
}

std::vector<UnitRow> Leaderboard::leaders(std::size_t count) const {
  std::vector<UnitRow> units;
  for (const UnitRow& unit : ranked_) {
    if (units.size() < count && std::isfinite(cost_of(unit, measure_))) units.push_back(unit);
  }
  return units;
}

std::optional<Leaderboard::Average> Leaderboard::average_of(const UnitRow& unit) const {
  const std::vector<double>& costs = costs_by_setting_.at(key_of_setting(unit.label));
  const double mean = mean_cost(unit);
  if (costs.size() < 2 || !std::isfinite(mean)) return std::nullopt;
  double squares = 0;
  for (const double cost : costs) squares += (cost - mean) * (cost - mean);
  return Average{sign_of(measure_) * mean, std::sqrt(squares / static_cast<double>(costs.size() - 1))};
}

bool Leaderboard::has_in_summaries(const char* key) const {
  return std::any_of(ranked_.begin(), ranked_.end(), [&](const UnitRow& unit) { return unit.summary.contains(key); });
}

Leaderboard::Columns Leaderboard::columns() const {
  Columns columns{.has_means = costs_by_setting_.size() < ranked_.size()};
  for (const UnitRow& unit : ranked_) {
    for (const auto& item : unit.label.items()) columns.keys.insert(item.key());
    for (const auto& item : unit.summary.at("figures").items()) columns.metrics.insert(item.key());
  }
  columns.metrics.erase(measure_);
  for (const char* key : {"epochs", "best_epoch"}) {
    if (has_in_summaries(key)) columns.counts.emplace_back(key);
  }
  return columns;
}

std::vector<std::string> Leaderboard::cells_of(std::size_t rank, const Columns& columns) const {
  const UnitRow& unit = ranked_[rank];
  const auto metric = [&](const std::string& name) {
    const Json& all = unit.summary.at("figures");
    return all.contains(name) ? fmt::format("{:#.5g}", all[name].get<double>()) : "";
  };
  const auto cell = [](const Json& object, const std::string& key) {
    return object.contains(key) ? cell_text(object[key]) : "";
  };
  std::vector<std::string> cells{std::to_string(rank + 1), std::to_string(unit.number), metric(measure_)};
  const std::optional<Average> average = average_of(unit);
  if (columns.has_means) cells.push_back(average ? fmt::format("{:#.5g}", average->mean) : "");
  if (columns.has_means && has_folds_) cells.push_back(average ? fmt::format("{:#.3g}", average->spread) : "");
  for (const std::string& key : columns.keys) cells.push_back(cell(unit.label, key));
  for (const std::string& name : columns.metrics) cells.push_back(metric(name));
  for (const std::string& key : columns.counts) cells.push_back(cell(unit.summary, key));
  cells.push_back(unit.summary.at("status"));
  return cells;
}

Table Leaderboard::table(std::size_t rows) const {
  const Columns shown = columns();
  const auto heading_of = [&](const std::string& metric) {
    return shown.keys.contains(metric) ? "training_" + metric : metric;
  };
  Table table{.title = "Leaderboard", .headings = {"rank", "unit", heading_of(measure_)}};
  if (shown.has_means) table.headings.emplace_back(name_of_mean());
  if (shown.has_means && has_folds_) table.headings.emplace_back("spread");
  table.headings.insert(table.headings.end(), shown.keys.begin(), shown.keys.end());
  std::transform(shown.metrics.begin(), shown.metrics.end(), std::back_inserter(table.headings), heading_of);
  for (const std::string& key : shown.counts) table.headings.push_back(key == "epochs" ? "epochs_reached" : key);
  table.headings.emplace_back("status");
  for (std::size_t rank = 0; rank < std::min(rows, ranked_.size()); ++rank) table.rows.push_back(cells_of(rank, shown));
  return table;
}

std::optional<Surface> Leaderboard::surface() const {
  std::vector<Json> settings;
  for (const auto& [text, costs] : costs_by_setting_) settings.push_back(Json::parse(text));
  Surface surface{.measure = measure_, .is_lower_better = sign_of(measure_) > 0};
  for (const std::string& key : columns().keys) {
    const auto is_number = [&](const Json& setting) { return setting.value(key, Json{}).is_number(); };
    const auto differs = [&](const Json& setting) { return setting.at(key) != settings.front().at(key); };
    if (std::ranges::all_of(settings, is_number) && std::ranges::any_of(settings, differs)) surface.axes.push_back(key);
  }
  bool has_measure = false;
  for (auto setting = settings.begin(); const auto& [text, costs] : costs_by_setting_) {
    std::vector<double>& point = surface.points.emplace_back();
    for (const std::string& key : surface.axes) point.push_back(setting->at(key).get<double>());
    point.push_back(sign_of(measure_) * mean_of(costs));
    has_measure = has_measure || std::isfinite(point.back());
    ++setting;
  }
  return surface.axes.size() >= 2 && has_measure ? std::optional{surface} : std::nullopt;
}

Json Leaderboard::json(std::size_t rows) const {
  Json list = Json::array();
  for (std::size_t rank = 0; rank < std::min(rows, ranked_.size()); ++rank) {
    const UnitRow& unit = ranked_[rank];
    Json& entry = list.emplace_back(unit.summary);
    entry["unit"] = unit.number;
    entry["setting"] = Json::parse(exact_json_text(unit.label));
    if (const std::optional<Average> average = average_of(unit))
      entry.update({{name_of_mean(), average->mean}, {"spread", average->spread}});
  }
  return list;
}

}  // namespace burro::server
