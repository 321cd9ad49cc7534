#include "server/project/status.h"

#include <fmt/ranges.h>

#include <cmath>

#include "support/text.h"

namespace burro::server {
namespace {

std::vector<std::string> warnings_about(Project& project, const Campaign& campaign, const Health& health) {
  const CampaignRow& row = campaign.row();
  std::vector<std::string> warnings;
  if (health.troubles.contains(row.name)) warnings = health.troubles.at(row.name);
  if (row.state == CampaignState::kCancelled) return warnings;
  if (const std::int64_t failed = project.ledger().count(row.id, UnitState::kFailed); failed > 0)
    warnings.push_back(fmt::format("{} has given up {} of its units; `resume` tries them again", row.name, failed));
  if (const std::int64_t withdrawn = project.ledger().count_withdrawn(row.id); withdrawn > 0) {
    warnings.push_back(fmt::format(
        "{} has withdrawn {} of its results from its answer, until their units are done again", row.name, withdrawn));
  }
  return warnings;
}

Json settings_json(const Policy& policy) {
  constexpr std::array kDevices{"any", "cpu", "gpu"};
  // The policy holds floats, whose further digits nobody typed.
  const auto typed = [](double value) { return std::stod(fmt::format("{:.6g}", value)); };
  return {{"priority", typed(policy.priority)},
          {"deadline_days", typed(policy.deadline / std::chrono::days{1})},
          {"copies", policy.copies},
          {"adaptive", policy.is_adaptive},
          {"run_on", policy.run_on ? Json(kDevices.at(static_cast<std::size_t>(*policy.run_on))) : Json{}},
          {"audit_segments", policy.audit_segments}};
}

std::string settings_text(const Policy& policy) {
  const Json settings = settings_json(policy);
  std::string text = fmt::format("priority {:.6g}, deadline {}, copies {}", policy.priority,
                                 format_duration(policy.deadline), policy.copies);
  if (policy.is_adaptive) text += ", adaptive";
  if (policy.run_on) text += ", run on " + settings.at("run_on").get<std::string>();
  if (policy.audit_segments > 0) text += fmt::format(", audited segments {}", policy.audit_segments);
  return text;
}

std::string trust_text(const Volunteer& volunteer) {
  if (volunteer.is_distrusted) return volunteer.is_banned ? "no: banned" : "no";
  return volunteer.probation > 0 ? fmt::format("after {} confirmed results", volunteer.probation) : "yes";
}

Table suspects_table(Project& project) {
  Table table{.title = "Volunteers with refuted results, or without trust",
              .headings = {"user", "name", "refuted", "trusted"}};
  for (const Volunteer& one : project.ledger().volunteers().suspects())
    table.rows.push_back({std::to_string(one.user), one.profile.name, std::to_string(one.refuted), trust_text(one)});
  return table;
}

// The latest units are counted up to now, so the rate falls while nothing comes back.
std::optional<Throughput> throughput_of(Ledger& ledger, const Campaign& campaign, const Overview& overview) {
  constexpr std::int64_t kCounted = 1000;
  const std::vector<UnitRow> recent = ledger.recently_finished(campaign.row().id, kCounted);
  if (recent.size() < 2) return std::nullopt;
  const auto seconds = static_cast<double>(std::max<std::int64_t>(seconds_since_1970() - recent.back().finished, 1));
  double fraction = 0;
  for (auto unit = recent.begin(); unit + 1 != recent.end(); ++unit) fraction += overview.fraction_in(*unit);
  return Throughput{3600 * static_cast<double>(recent.size() - 1) / seconds,
                    Seconds{(1 - overview.fraction) / fraction * seconds}};
}

}  // namespace

Status::Status(Project& project, const std::string& name, const Health& health) {
  constexpr std::size_t kMostProblems = 20;
  campaign = project.campaign(name);
  const CampaignRow& row = campaign->row();
  overview = campaign->overview();
  warnings = warnings_about(project, *campaign, health);
  counts = project.ledger().counts(row.id);
  state = std::array{"running", "paused", "cancelled"}.at(static_cast<std::size_t>(row.state));
  if (row.state != CampaignState::kCancelled && project.has_ended(*campaign)) {
    state = counts[UnitState::kFailed] > 0 ? "stuck" : "finished";
  }
  if (state == "running") throughput = throughput_of(project.ledger(), *campaign, overview);
  std::vector<std::vector<std::string>>& facts = overview.tables.front().rows;
  if (throughput) {
    facts.push_back({"Throughput", format_count(throughput->units_per_hour) + " units an hour"});
    facts.push_back({"Time left", format_duration(throughput->time_left)});
  }
  if (const std::int64_t backlog = counts[UnitState::kAuditing]; backlog > 0)
    facts.push_back({"Audit backlog", std::to_string(backlog)});
  for (const UnitState open : {UnitState::kFailed, UnitState::kIssued, UnitState::kWaiting}) {
    for (const UnitRow& unit : project.ledger().units(row.id, open, 50 * kMostProblems)) {
      if (unit.problem.empty() || problems.rows.size() == kMostProblems) continue;
      problems.rows.push_back({std::to_string(unit.number), std::to_string(unit.failures), unit.problem});
    }
  }
}

std::string Status::sentence() const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < kUnitStateNames.size(); ++i) {
    if (counts.by_state.at(i) > 0) parts.push_back(fmt::format("{} {}", counts.by_state.at(i), kUnitStateNames.at(i)));
  }
  return fmt::format("{}, {:.1f}% done. Units: {}{}", state, std::floor(1000 * overview.fraction) / 10,
                     fmt::join(parts, ", "), parts.empty() ? "none yet" : "");
}

std::vector<std::string> all_warnings(Project& project, const std::vector<std::string>& names, const Health& health) {
  std::vector<std::string> warnings = health.warnings;
  for (const std::string& name : names) {
    for (const std::string& warning : warnings_about(project, *project.campaign(name), health))
      warnings.push_back(warning);
  }
  return warnings;
}

std::string status_text(Project& project, const std::vector<std::string>& names, const Health& health) {
  constexpr std::size_t kShownRows = 10;
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    Status status{project, name, health};
    std::string& text = parts.emplace_back(fmt::format("{}: {}\n", status.campaign->row().name, status.sentence()));
    status.overview.tables.front().rows.push_back({"Settings", settings_text(status.campaign->policy())});
    status.overview.tables.push_back(status.problems);
    for (Table& table : status.overview.tables) {
      if (table.rows.empty()) continue;
      const std::size_t count = table.rows.size();
      if (!table.title.empty()) {
        table.rows.resize(std::min(count, kShownRows));
        text += fmt::format("\n{}{}\n", table.title,
                            count > kShownRows ? fmt::format(" ({} of {})", kShownRows, count) : "");
      }
      text += table.text();
    }
  }
  if (names.empty()) parts.emplace_back("There is no campaign yet.\n");
  if (Table suspects = suspects_table(project); !suspects.rows.empty()) {
    suspects.rows.resize(std::min(suspects.rows.size(), kShownRows));
    parts.push_back(suspects.title + "\n" + suspects.text());
  }
  if (const std::vector<std::string> warnings = all_warnings(project, names, health); !warnings.empty())
    parts.push_back(fmt::format("Warning: {}\n", fmt::join(warnings, "\nWarning: ")));
  return fmt::format("{}", fmt::join(parts, "\n"));
}

Json status_json(Project& project, const std::vector<std::string>& names, const Health& health) {
  Json campaigns = Json::array();
  for (const std::string& name : names) {
    const Status status{project, name, health};
    Json& entry = campaigns.emplace_back(status.overview.facts);
    entry.update({{"name", status.campaign->row().name},
                  {"app", status.campaign->kind().app_name()},
                  {"state", status.state},
                  {"settings", settings_json(status.campaign->policy())},
                  {"fraction", status.overview.fraction},
                  {"units_per_hour", status.throughput ? Json(status.throughput->units_per_hour) : Json{}},
                  {"seconds_left", status.throughput ? Json(status.throughput->time_left.count()) : Json{}},
                  {"audit_backlog", status.counts[UnitState::kAuditing]},
                  {"warnings", status.warnings},
                  {"problems", Json::array()}});
    for (std::size_t i = 0; i < kUnitStateNames.size(); ++i) {
      entry["units"][std::string{kUnitStateNames.at(i)}] = status.counts.by_state.at(i);
    }
    for (const std::vector<std::string>& cells : status.problems.rows) {
      entry["problems"].push_back(
          {{"unit", std::stoll(cells[0])}, {"failures", std::stoll(cells[1])}, {"problem", cells[2]}});
    }
  }
  Json suspects = Json::array();
  for (const Volunteer& one : project.ledger().volunteers().suspects())
    suspects.push_back({{"user", one.user},
                        {"name", one.profile.name},
                        {"refuted", one.refuted},
                        {"trusted", one.is_trusted()},
                        {"probation", one.probation},
                        {"banned", one.is_banned}});
  return {{"campaigns", campaigns}, {"suspects", suspects}, {"warnings", all_warnings(project, names, health)}};
}

}  // namespace burro::server
