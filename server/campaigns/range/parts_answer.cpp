#include <fmt/core.h>

#include "server/campaigns/range/parts.h"
#include "server/campaigns/range/verification_text.h"
#include "tools/charts/search_charts.h"

namespace burro::server {
namespace {

double share_of(const UnitRow& unit) { return 1 / unit.label.at("parts").get<double>(); }

Table table_of_standing(const Verification& verification, const Listing& listing, const Json& standing) {
  Table table{.headings = {"start", listing.value, "status", "unit"}};
  for (auto entry = standing.rbegin(); entry != standing.rend(); ++entry) {
    table.rows.push_back({entry->at("start"), collatz::value_in(*entry).str(),
                          verification.is_record(*entry) ? "record" : "candidate", entry->at("unit").dump()});
  }
  return table;
}

}  // namespace

Json PartsCampaign::answer() const {
  const Json& progress = row_.progress;
  Json answer = claims_json(verification(), progress);
  answer.update({{"parts", config().parts},
                 {"units_summed", merged()},
                 {"total_excess", progress.at("total_excess")},
                 {"glides_listed", progress.at("found")},
                 {"glides_expected", progress.at("expected")},
                 {"unresolved", progress.at("unresolved")}});
  return answer;
}

std::vector<PartsCampaign::Find> PartsCampaign::finds_of(const Listing& listing) const {
  const Json standing = verification().standing(listing, row_.progress.at(listing.list));
  std::vector<Find> finds;
  for (auto entry = standing.rbegin(); entry != standing.rend(); ++entry)
    finds.push_back({entry->at("start"), entry->at("unit")});
  return finds;
}

std::vector<PartsCampaign::Find> PartsCampaign::finds() const {
  std::vector<Find> all = finds_of(kGlides);
  for (const Find& peak : finds_of(kPeaks)) {
    if (std::ranges::count(all, peak.start, &Find::start) == 0) all.push_back(peak);
  }
  return all;
}

Overview PartsCampaign::overview() const {
  const Json& progress = row_.progress;
  const Verification verification = this->verification();
  Overview overview{.fraction = static_cast<double>(made()) / static_cast<double>(config().parts),
                    .fraction_in = share_of,
                    .facts = answer(),
                    .tables = {claims_table(verification, progress)}};
  for_each_unfinished_unit([&](const UnitRow& unit) { overview.fraction -= share_of(unit); });
  // With nothing done, the shares' rounding would show.
  if (ledger_.units(row_.id, UnitState::kDone, 1).empty()) overview.fraction = 0;
  overview.facts["finders"] = finders_of(finds());

  std::vector<std::vector<std::string>>& rows = overview.tables.front().rows;
  if (merged() > 0) {
    rows.push_back(
        {"Long glides", fmt::format("{} in units 1 to {}, where {:.0f} were expected", progress.at("found").dump(),
                                    merged(), progress.at("expected").get<double>())});
  }
  if (verification.has_all_parts) rows.push_back({"Total excess", progress.at("total_excess")});
  for (const Json& start : progress.at("unresolved")) rows.push_back({"Unresolved", start});
  for (const Listing* listing : kListings) {
    Table table =
        table_of_standing(verification, *listing, verification.standing(*listing, progress.at(listing->list)));
    table.title = verification.has_all_parts ? fmt::format("{} records", listing->title)
                                             : fmt::format("Candidates for {} records", listing->table);
    add_finders(table, finds_of(*listing));
    overview.tables.push_back(std::move(table));
  }
  return overview;
}

std::vector<Chart> PartsCampaign::charts() const {
  std::vector<Chart> charts;
  for (const Listing* listing : kListings) {
    const Json standing = verification().standing(*listing, row_.progress.at(listing->list));
    if (standing.empty()) continue;
    charts.push_back(collatz::records_chart(listing->goal, 1, standing));
    charts.back().x_label = "log10 of the start";
  }
  return charts;
}

ExportedFiles PartsCampaign::files_of_answer() const {
  const Verification verification = this->verification();
  ExportedFiles files{{"range.json", answer().dump(1) + "\n"},
                      {"README.txt", guide_to_export(verification, row_.progress)}};
  for (const Listing* listing : kListings) {
    const Json standing = verification.standing(*listing, row_.progress.at(listing->list));
    files[fmt::format("{}_records.csv", listing->table)] = table_of_standing(verification, *listing, standing).csv();
  }
  add_finders(files, finds());
  return files;
}

StreamedFiles PartsCampaign::tables_of_units() const {
  StreamedFiles files{{"units.csv", [this](const ByteSink& sink) { write_units(sink); }}};
  for (const Listing* listing : kListings)
    files[fmt::format("{}.csv", listing->list)] = [this, listing](const ByteSink& sink) {
      write_listed(*listing, sink);
    };
  return files;
}

void PartsCampaign::write_units(const ByteSink& sink) const {
  const std::vector<std::string> keys{"part", "parts", "min_glide", "min_rise", "segments"};
  std::vector<std::string> headings{"unit",          "state",           "total_excess",
                                    "glides_listed", "glides_expected", "peaks_listed"};
  headings.insert(headings.begin() + 1, keys.begin(), keys.end());
  write_row(sink, headings);
  ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) {
    std::vector<std::string> cells{std::to_string(unit.number)};
    for (const std::string& key : keys) cells.push_back(unit.label.at(key).dump());
    cells.emplace_back(kUnitStateNames.at(static_cast<std::size_t>(unit.state)));
    if (const Json& summary = unit.summary; unit.state == UnitState::kDone) {
      cells.insert(cells.end(),
                   {summary.at("total_excess"), summary.at("found").dump(),
                    fmt::format("{:.2f}", summary.at("expected").get<double>()), summary.at("peaks_found").dump()});
    }
    cells.resize(headings.size());
    write_row(sink, std::move(cells));
  });
}

void PartsCampaign::write_listed(const Listing& listing, const ByteSink& sink) const {
  const Verification verification = this->verification();
  const auto reaches = [&](const Json& entry) { return verification.reaches_threshold(listing, entry); };
  write_row(sink, {"start", listing.value, "unit"});
  ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) {
    if (unit.state != UnitState::kDone) return;
    // If any start of a unit reaches the threshold, one of its candidates does.
    if (const Json& best = unit.summary.at(listing.list); std::none_of(best.begin(), best.end(), reaches)) return;
    const Json result = parse_result(results().read(unit.digest, kResultName));
    for (const Json& entry : result.at(listing.list)) {
      if (reaches(entry))
        write_row(sink, {entry.at("start"), collatz::value_in(entry).str(), std::to_string(unit.number)});
    }
  });
}

}  // namespace burro::server
