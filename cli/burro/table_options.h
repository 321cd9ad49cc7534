// The options that say how a CSV file is written, which `show` and `predict` share.
#pragma once

#include <boost/algorithm/string/replace.hpp>

#include "cli/burro/commands.h"
#include "workunits/data/csv/table_dialect.h"

namespace burro::cli {

inline void add_table_options(CLI::App& command, TableDialect& dialect) {
  command.add_flag_function(
      "--header,!--no-header", [&dialect](std::int64_t count) { dialect.header = count > 0; },
      "Whether the CSV file has a row of headings");
  add_option(command, "--separator", "MARK", dialect.separator,
             "Between the CSV file's cells: a character, tab\nor space (default: as its first rows show)");
  add_option(command, "--encoding", "NAME", dialect.encoding, "The CSV file's, such as windows-1252\n(default: UTF-8)");
  add_option(command, "--missing", "CELL", dialect.missing, "A further mark for a gap, such as -999; may be\nrepeated")
      ->allow_extra_args(false);
  add_option(command, "--date-order", "ORDER", dialect.date_order,
             "dmy or mdy, for dates such as 01/02/2024\n(default: as the column's other dates show)");
  command.add_flag("--typed", dialect.is_typed, "Take words such as NA, and spaces in quotes, as\nthey are");
}

// The readers' messages name a unit's keys. A command that has options in their place names those. Each phrase is long
// enough that no quoted cell or heading is taken for it.
template <typename Action>
auto with_options_in_errors(const Action& action) try {
  return action();
} catch (const InputError& error) {
  std::string message = error.what();
  for (const auto& [key, option] : {std::pair{R"("header": true)", "--header"},
                                    {R"("header": false)", "--no-header"},
                                    {R"("by_position": true)", "--by-position"},
                                    {R"("separator" must)", "--separator must"},
                                    {R"(their "separator")", "their --separator"},
                                    {R"("encoding": )", "--encoding "},
                                    {R"("missing": )", "--missing "},
                                    {R"("date_order": )", "--date-order "},
                                    {R"("date_order")", "--date-order"},
                                    {R"(both "label" and "ignore")", "both --label and --ignore"},
                                    {R"(labels in "label")", "labels with --label"},
                                    {R"(column in "label")", "column with --label"},
                                    {R"(one in "label")", "one with --label"},
                                    {R"(out in "ignore")", "out with --ignore"},
                                    {R"("label": there)", "--label: there"},
                                    {R"("label" names)", "--label names"},
                                    {R"("label" must)", "--label must"},
                                    {R"("ignore": )", "--ignore: "},
                                    {R"("ignore" names columns of a CSV file, but the training set has none)",
                                     "--id and --ignore name columns of a CSV file, but the data is none"}})
    boost::replace_all(message, key, option);
  throw InputError{message};
}

}  // namespace burro::cli
