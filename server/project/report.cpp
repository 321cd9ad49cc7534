#include "server/project/report.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <cmath>

namespace burro::server {
namespace {

struct Status {
  std::unique_ptr<Campaign> campaign;
  Overview overview;
  UnitCounts counts;
  std::string state;
  Table problems{.title = "Units with trouble", .headings = {"unit", "failures", "latest problem"}};

  Status(Project& project, const std::string& name) {
    constexpr std::size_t kMostProblems = 20;
    campaign = project.campaign(name);
    const CampaignRow& row = campaign->row();
    overview = campaign->overview();
    counts = project.ledger().counts(row.id);
    state = std::array{"running", "paused", "cancelled"}.at(static_cast<std::size_t>(row.state));
    if (row.state != CampaignState::kCancelled && project.has_ended(*campaign)) {
      state = counts[UnitState::kFailed] > 0 ? "stuck" : "finished";
    }
    for (const UnitState open : {UnitState::kFailed, UnitState::kIssued, UnitState::kWaiting}) {
      for (const UnitRow& unit : project.ledger().units(row.id, open, 50 * kMostProblems)) {
        if (unit.problem.empty() || problems.rows.size() == kMostProblems) continue;
        problems.rows.push_back({std::to_string(unit.number), std::to_string(unit.failures), unit.problem});
      }
    }
  }

  [[nodiscard]] std::string sentence() const {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < kUnitStateNames.size(); ++i) {
      if (counts.by_state.at(i) > 0)
        parts.push_back(fmt::format("{} {}", counts.by_state.at(i), kUnitStateNames.at(i)));
    }
    return fmt::format("{}, {:.1f}% done. Units: {}{}", state, std::floor(1000 * overview.fraction) / 10,
                       fmt::join(parts, ", "), parts.empty() ? "none yet" : "");
  }
};

}  // namespace

std::string status_text(Project& project, const std::vector<std::string>& names) {
  constexpr std::size_t kShownRows = 10;
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    Status status{project, name};
    std::string& text = parts.emplace_back(fmt::format("{}: {}\n", status.campaign->row().name, status.sentence()));
    status.overview.tables.push_back(status.problems);
    for (Table& table : status.overview.tables) {
      if (table.rows.empty()) continue;
      const std::size_t count = table.rows.size();
      if (!table.title.empty()) {
        table.rows.resize(std::min(count, kShownRows));
        text +=
            fmt::format("\n{}{}\n", table.title, count > kShownRows ? fmt::format(" (the best {})", kShownRows) : "");
      }
      text += table.text();
    }
  }
  return names.empty() ? "There is no campaign yet.\n" : fmt::format("{}", fmt::join(parts, "\n"));
}

Json status_json(Project& project, const std::vector<std::string>& names) {
  Json campaigns = Json::array();
  for (const std::string& name : names) {
    const Status status{project, name};
    Json& entry = campaigns.emplace_back(status.overview.facts);
    entry.update({{"name", status.campaign->row().name},
                  {"app", status.campaign->kind().app_name()},
                  {"state", status.state},
                  {"fraction", status.overview.fraction},
                  {"problems", Json::array()}});
    for (std::size_t i = 0; i < kUnitStateNames.size(); ++i) {
      entry["units"][std::string{kUnitStateNames.at(i)}] = status.counts.by_state.at(i);
    }
    for (const std::vector<std::string>& cells : status.problems.rows) {
      entry["problems"].push_back(
          {{"unit", std::stoll(cells[0])}, {"failures", std::stoll(cells[1])}, {"problem", cells[2]}});
    }
  }
  return {{"campaigns", campaigns}};
}

std::string report_html(Project& project, const std::vector<std::string>& names) {
  Page page{"Burro campaigns"};
  page.add_paragraph(fmt::format("As of {:%F %R} UTC", fmt::gmtime(std::time(nullptr))));
  for (const std::string& name : names) {
    const Status status{project, name};
    page.add_heading(status.campaign->row().name);
    page.add_paragraph(status.sentence());
    page.add_progress(status.overview.fraction);
    for (bool is_first = true; const Table& table : status.overview.tables) {
      page.add_table(table);
      if (std::exchange(is_first, false)) page.add_charts(status.campaign->charts());
    }
    page.add_table(status.problems);
  }
  return page.html();
}

}  // namespace burro::server
