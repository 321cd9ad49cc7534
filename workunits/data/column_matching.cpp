#include "workunits/data/column_matching.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/log.h"
#include "support/text.h"

namespace burro {
namespace {

using Matches = std::vector<std::optional<std::size_t>>;  // for each input, its column

Matches matches_by_heading(const CsvTable& table, const std::vector<std::size_t>& candidates,
                           const TableColumns& earlier) {
  Matches matches(earlier.inputs.size());
  if (table.headings.empty()) return matches;
  std::multimap<std::string_view, std::size_t> unmatched;  // equal headings keep their order
  for (const std::size_t column : candidates) unmatched.emplace(table.headings[column], column);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const std::string heading = comparable_heading(earlier.inputs[i].source.heading);
    const auto found = unmatched.lower_bound(heading);
    if (heading.empty() || found == unmatched.end() || found->first != heading) continue;
    matches[i] = found->second;
    unmatched.erase(found);
  }
  return matches;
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

std::vector<std::size_t> columns_headed_as_inputs(const CsvTable& table, const TableColumns& earlier) {
  std::vector<std::size_t> columns;
  for (const std::optional<std::size_t>& match : matches_by_heading(table, table.columns, earlier)) {
    if (match) columns.push_back(*match);
  }
  return columns;
}

ChosenColumns match_with_earlier_run(const CsvTable& table, const std::vector<std::size_t>& candidates,
                                     const TableColumns& earlier) {
  const Matches matches = matches_by_heading(table, candidates, earlier);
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
  const bool have_headings = !table.headings.empty() && !earlier.inputs.front().source.heading.empty();
  if (!positions_agree) {
    table.text.fail(
        have_headings ? fmt::format("it lacks the model's column{} {}", lacking.size() > 1 ? "s" : "", listed(lacking))
                      : fmt::format("it has {} columns, but the model takes {} of a table of {}", table.width,
                                    matches.size(), earlier.file_width));
  }
  log::warning("{}: the columns go by position, since {}", table.text.name(),
               have_headings            ? "none is headed " + listed(lacking)
               : table.headings.empty() ? "it has no header"
                                        : "the training table had no header");
  return by_position;
}

}  // namespace burro
