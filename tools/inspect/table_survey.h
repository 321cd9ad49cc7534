// Says how each column of a CSV file would be read, and drafts a unit that trains on it.
#pragma once

#include <filesystem>

#include "tools/explain/explanation.h"
#include "workunits/data/csv/table_dialect.h"

namespace burro::inspect {

struct TableHints {
  std::vector<std::string> labels;  // the columns to predict
  TableDialect dialect;
};

struct TableSurvey {
  Explanation explanation;
  std::string starter_unit;  // it names the file as `path` does; empty if there is none
  std::string why_no_starter;
  std::string choice_of_targets;
};

// Throws an InputError if the file is no table.
TableSurvey survey_table(const std::filesystem::path& path, const TableHints& hints);

}  // namespace burro::inspect
