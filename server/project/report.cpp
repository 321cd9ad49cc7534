#include "server/project/report.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <cmath>

#include "server/project/report_words.h"
#include "support/text.h"
#include "worker/best_find.h"

namespace burro::server {
namespace {

std::string aim_of(const Status& status) {
  const std::string kind = lower_case(status.campaign->row().description.at("kind").get<std::string>());
  const std::string key = status.overview.facts.value("goal", kind);
  const auto* aim = std::ranges::find(kAims, key, &Gloss::word);
  return aim == kAims.end() ? "" : std::string{aim->meaning};
}

// A verification's is its longest glide, be that a record or only a candidate.
Json best_start_of(const Json& facts) {
  if (!facts.contains("glides")) return best_start_in(facts);
  Json glides = facts["glides"].at("records");
  for (const Json& candidate : facts["glides"].at("candidates")) glides.push_back(candidate);
  return best_start_in({{"glides", glides}});
}

std::string progress_in_words(const Status& status) {
  using enum UnitState;
  const UnitCounts& counts = status.counts;
  std::vector<std::string> parts{fmt::format("{} done", counts[kDone])};
  if (counts[kAuditing] > 0) parts.push_back(fmt::format("{} being checked", counts[kAuditing]));
  if (counts[kIssued] > 0) parts.push_back(fmt::format("{} issued to volunteers", counts[kIssued]));
  return fmt::format("It is {}, with {:.1f}% done. Units: {}.",
                     status.state == "stuck" ? "waiting for the project's staff" : status.state,
                     std::floor(1000 * status.overview.fraction) / 10, fmt::join(parts, ", "));
}

Table glossary_for(const std::vector<Table>& tables) {
  std::vector<std::string> labels;
  for (const Table& table : tables) {
    if (table.rows.empty()) continue;
    labels.push_back(table.title);
    labels.insert(labels.end(), table.headings.begin(), table.headings.end());
    for (std::size_t i = 0; i < table.rows.size() && table.headings.empty(); ++i)
      labels.push_back(table.rows[i].front());
  }
  const std::string used = lower_case(fmt::format("{}", fmt::join(labels, " ")));
  Table glossary{.title = "What the words mean"};
  for (const auto& [word, meaning] : kGlosses) {
    if (used.find(word) != std::string::npos) glossary.rows.push_back({std::string{word}, std::string{meaning}});
  }
  return glossary;
}

void add_campaign_to(Page& page, const Status& status, bool& has_told_of_collatz) {
  page.add_heading(status.campaign->row().name);
  if (status.overview.facts.contains("goal") && !std::exchange(has_told_of_collatz, true))
    page.add_paragraph(kAboutCollatz);
  page.add_paragraph(aim_of(status));
  if (const Json best = best_start_of(status.overview.facts); !best.is_null())
    page.add_highlight(fmt::format("The best so far: {}", feat_of(best)));
  page.add_progress(status.overview.fraction);
  page.add_paragraph(progress_in_words(status));
  for (bool is_first = true; const Table& table : status.overview.tables) {
    page.add_table(table, Page::OnPhones::kCards);
    if (!std::exchange(is_first, false)) continue;
    page.add_folded_table(glossary_for(status.overview.tables));
    page.add_charts(status.campaign->charts());
    if (const std::optional<Surface> surface = status.campaign->surface()) page.add_surface(*surface);
  }
}

}  // namespace

std::string report_html(Project& project, const std::vector<std::string>& names,
                        const std::optional<std::string>& site) {
  Page page{site ? fmt::format("What {} has found", *site) : "Burro campaigns"};
  if (site) {
    page.add_paragraph(kAboutTheProject);
    page.add_links({{"Home", "index.php"}, {"Join in", "signup.php"}, {"Your finds", "burro_finds.php"}});
  }
  page.add_paragraph(fmt::format("As of {:%F %R} UTC.{}", fmt::gmtime(std::time(nullptr)),
                                 names.empty() ? " There is no campaign yet." : ""));
  std::vector<Page::Link> contents;
  for (const std::string& name : names) contents.push_back({name, "#" + name});
  if (contents.size() > 1) page.add_links(contents);
  for (bool has_told_of_collatz = false; const std::string& name : names)
    add_campaign_to(page, Status{project, name, {}}, has_told_of_collatz);
  return page.html();
}

}  // namespace burro::server
