#include "workunits/data/tables/column_matching.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/log.h"
#include "support/text.h"

namespace burro {
namespace {

std::vector<ColumnSource> sources_of_inputs(const TableColumns& earlier) {
  std::vector<ColumnSource> sources;
  for (const InputColumn& input : earlier.inputs) sources.push_back(input.source);
  return sources;
}

// The table has just the inputs, or all the columns of training, or those without the targets. Otherwise nothing fits.
ChosenColumns matches_by_position(const CsvTable& table, const std::vector<std::size_t>& candidates,
                                  const TableColumns& earlier) {
  if (candidates.size() == earlier.inputs.size()) return {.x = candidates};
  ChosenColumns chosen;
  for (const ColumnSource& target : earlier.targets) {
    if (target.number != 0) chosen.y.push_back(target.number - 1);
  }
  const bool lacks_targets = table.width + chosen.y.size() == earlier.file_width;
  if (table.width != earlier.file_width && !lacks_targets) return {};
  for (const InputColumn& input : earlier.inputs) {
    const auto stands_before = [&](std::size_t target) { return lacks_targets && target < input.source.number; };
    chosen.x.push_back(input.source.number - 1 - std::count_if(chosen.y.begin(), chosen.y.end(), stands_before));
    if (!std::binary_search(candidates.begin(), candidates.end(), chosen.x.back())) return {};
  }
  if (lacks_targets) chosen.y.clear();
  return chosen;
}

void log_left_out(const CsvTable& table, const std::vector<std::size_t>& candidates,
                  const std::vector<std::size_t>& inputs) {
  const std::set<std::size_t> used{inputs.begin(), inputs.end()};
  std::vector<std::string> names;
  for (const std::size_t column : candidates) {
    if (!used.contains(column)) names.push_back(table.column_text(column));
  }
  log::detail("{}: the model does not take {}", table.text.name(), listed(names));
}

}  // namespace

ColumnMatches matches_by_heading(const CsvTable& table, const std::vector<std::size_t>& candidates,
                                 const std::vector<ColumnSource>& sources) {
  std::map<std::string, std::vector<std::size_t>> by_heading;  // indices into the sources
  for (std::size_t i = 0; i < sources.size(); ++i) by_heading[sources[i].heading].push_back(i);
  std::set<std::size_t> free{candidates.begin(), candidates.end()};
  ColumnMatches matches(sources.size());
  for (const auto& [heading, wanted] : by_heading) {
    std::vector<std::size_t> found = table.headed(heading, sources[wanted.front()].has_twin);
    std::erase_if(found, [&](std::size_t column) { return !free.contains(column); });
    const auto is_in_its_place = [&](std::size_t i) { return std::ranges::count(found, sources[i].number - 1) > 0; };
    const bool has_spare = found.size() > wanted.size();
    if (has_spare && (!sources[wanted.front()].has_twin || !std::ranges::all_of(wanted, is_in_its_place)))
      table.options.edition.refuse(
          fmt::format("{}: {} columns are headed {}, and which was trained on is not known; rename the others",
                      table.text.name(), found.size(), excerpt(heading)));
    for (std::size_t i = 0; i < std::min(wanted.size(), found.size()); ++i) {
      const std::size_t column = has_spare && is_in_its_place(wanted[i]) ? sources[wanted[i]].number - 1 : found[i];
      matches[wanted[i]] = column;
      free.erase(column);
    }
  }
  return matches;
}

std::vector<std::size_t> columns_headed_as_inputs(const CsvTable& table, const TableColumns& earlier) {
  std::vector<std::size_t> columns;
  for (const std::optional<std::size_t>& match : matches_by_heading(table, table.columns, sources_of_inputs(earlier))) {
    if (match) columns.push_back(*match);
  }
  return columns;
}

ChosenColumns match_with_earlier_run(const CsvTable& table, const std::vector<std::size_t>& candidates,
                                     const TableColumns& earlier) {
  const bool is_forced = table.options.goes_by_position;
  const ColumnMatches matches = is_forced ? ColumnMatches(earlier.inputs.size())
                                          : matches_by_heading(table, candidates, sources_of_inputs(earlier));
  ChosenColumns by_position = matches_by_position(table, candidates, earlier);
  ChosenColumns by_heading;
  std::vector<std::string> lacking;
  bool positions_agree = !by_position.x.empty();
  for (std::size_t i = 0; const std::optional<std::size_t>& match : matches) {
    const ColumnSource& source = earlier.inputs[i].source;
    if (match) by_heading.x.push_back(*match);
    if (!match) lacking.push_back(source.heading.empty() ? std::to_string(source.number) : excerpt(source.heading));
    positions_agree = positions_agree && (!match || *match == by_position.x[i]);
    ++i;
  }
  if (lacking.empty()) {
    if (candidates.size() > matches.size()) log_left_out(table, candidates, by_heading.x);
    return by_heading;
  }
  const bool have_headings = !is_forced && !table.headings.empty() && !earlier.inputs.front().source.heading.empty();
  const std::string lack =
      fmt::format("it lacks the model's column{} {}", lacking.size() > 1 ? "s" : "", listed(lacking));
  if (!positions_agree) {
    table.text.fail(have_headings ? lack
                                  : fmt::format("it has {} columns, but the model takes {} of a table of {}",
                                                table.width, matches.size(), earlier.file_width));
  }
  if (have_headings)
    table.options.edition.refuse(fmt::format(
        R"({}: {}; if only the headings differ, rename them or say "by_position": true)", table.text.name(), lack));
  if (!have_headings && !is_forced) {
    log::warning("{}: the columns go by position, since {}", table.text.name(),
                 table.headings.empty() ? "it has no header" : "the training table had no header");
  }
  return by_position;
}

}  // namespace burro
