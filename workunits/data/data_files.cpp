#include "workunits/data/data_files.h"

#include <fmt/core.h>

#include <new>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/data/formats/idx.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/other_formats.h"
#include "workunits/data/samples/labels.h"
#include "workunits/data/tables/column_chooser.h"
#include "workunits/data/tables/column_readings.h"
#include "workunits/data/tables/table_checks.h"
#include "workunits/data/tables/table_encoder.h"

namespace burro {
namespace {

Array read_array(InputFile& file, Mapping mapping) {
  return is_idx(file) ? read_idx(file, mapping) : read_npy(file, mapping);
}

bool is_array_file(InputFile& file) { return is_idx(file) || is_npy(file); }

// Reads the files of one key as one array. `first` is the first of them, not yet read. Only a single one can be mapped.
Array joined_arrays(InputFile& first, const FileNames& files, const Locate& locate, Mapping mapping) {
  Array array = read_array(first, files.names.size() == 1 ? mapping : Mapping::kNever);
  for (const std::string& name : std::span{files.names}.subspan(1)) {
    InputFile file{locate(name), name};
    if (!is_array_file(file)) file.fail(fmt::format("this is no array, so it cannot be joined to {}", first.name()));
    array.append(read_array(file, Mapping::kNever));
  }
  array.file = files.text();
  return array;
}

// Likewise as one table. The later files lose their titles and headers.
CsvTable joined_tables(InputFile& first, const FileNames& files, const Locate& locate, const CsvOptions& options,
                       bool holds_inputs) {
  refuse_other_formats(first);
  CsvTable table{first, options, holds_inputs};
  for (const std::string& name : std::span{files.names}.subspan(1)) {
    InputFile file{locate(name), name};
    if (is_array_file(file)) file.fail(fmt::format("this is no table, so it cannot be joined to {}", first.name()));
    refuse_other_formats(file);
    const CsvTable next{file, options, holds_inputs};
    if (next.headings != table.headings || next.width != table.width)
      file.fail(fmt::format("its columns or their headings are not those of {}, in that order", first.name()));
    if (next.text.separator() != table.text.separator())
      file.fail(
          fmt::format("its separator is not that of {}, so its numbers may be written otherwise too", first.name()));
    table.text.append(next.text, next.first_row, files.text());
  }
  return table;
}

class Reader {
 public:
  // `model_classes` is given for a prediction.
  Reader(const DataOptions& options, const DataNeeds& needs, const Locate& locate,
         const std::vector<std::string>* model_classes = nullptr)
      : options_{options},
        needs_{needs},
        locate_{locate},
        is_prediction_{model_classes != nullptr},
        chooser_{options.csv, {needs.may_have_words(), needs.are_labels && !is_prediction_, is_prediction_}},
        readings_{options.csv},
        files_{.columns = options.csv.columns, .label_names = options.label_names} {
    if (model_classes != nullptr) classes_.emplace(model_classes->begin(), model_classes->end());
  }

  DataFiles read_all() && {
    files_.train = training_set();
    if (options_.holdout_x) files_.holdout = scored_set("holdout", options_.holdout_x, options_.holdout_y);
    if (options_.test_x) files_.test = scored_set("test", options_.test_x, options_.test_y);
    return std::move(files_);
  }

 private:
  using Reading = ColumnCells::Reading;

  ArrayPair training_set() {
    const FileNames y = unless_same_table(options_.x, options_.y);
    ArrayPair pair = read_pair(options_.x, y, y ? Holds::kX : Holds::kBoth, /*is_test=*/false);
    chooser_.require_all_found();
    readings_.require_all_found(options_.x.text());
    if (options_.csv.groups) number_groups(pair);
    if (options_.columns_file && pair.x.rows.empty()) pair.x.fail(R"("columns" is given, but this is no CSV file)");
    if (needs_.are_labels && !pair.y && !is_prediction_)
      pair.x.fail(R"(the loss needs labels for these samples: name their file in "y")");
    return pair;
  }

  // The files of a holdout are read as those of a test set are.
  ArrayPair scored_set(std::string_view name, const FileNames& x, const FileNames& given_y) {
    const bool has_y = files_.train.y.has_value();
    if (given_y && !has_y) throw InputError{fmt::format(R"("{}_y" is given, but the training set has no "y")", name)};
    const FileNames y = unless_same_table(x, given_y);
    ArrayPair pair = read_pair(x, y, y || !has_y ? Holds::kX : Holds::kBoth, /*is_test=*/true);
    if (has_y && !pair.y) {
      pair.x.fail(
          fmt::format(R"(the {0} set lacks its {1}; give them as "{0}_y", or use "holdout" in place of "{0}_x")", name,
                      needs_.are_labels ? "labels" : "targets"));
    }
    return pair;
  }

  void number_groups(const ArrayPair& pair) {
    if (group_names_.empty())
      throw InputError{fmt::format(R"("holdout_by" must be "last", "random" or a column, and {} has no column {})",
                                   options_.x.text(), options_.csv.groups.value().text())};
    std::map<std::string, std::uint32_t> numbers;
    for (const std::uint32_t row : groups_are_in_y_ ? pair.y.value().rows : pair.x.rows)
      files_.groups.push_back(numbers.try_emplace(composed(group_names_.at(row)), numbers.size()).first->second);
  }

  // A table that is named twice must not have its labels among its inputs.
  [[nodiscard]] FileNames unless_same_table(const FileNames& x, const FileNames& y) const {
    return y == x && (needs_.are_labels || !options_.csv.label.empty()) ? FileNames{} : y;
  }

  ArrayPair read_pair(const FileNames& x_files, const FileNames& y_files, Holds x_holds, bool is_test) try {
    auto [x, y] = read(x_files, x_holds, is_test);
    if (y_files) y = read(y_files, Holds::kY, is_test).y;
    if (y.array.count > 0) pair_up(x.array, y.array);
    if (!x.columns.empty() && !is_test) note_columns(x, y.array);
    ArrayPair pair{!x.columns.empty() && files_.columns ? encoded(std::move(x), files_.columns->inputs, needs_.edition)
                                                        : std::move(x.array)};
    if (y.array.count > 0) pair.y = std::move(y.array);
    return pair;
  } catch (const std::bad_alloc&) {
    throw UnavailableError{x_files.text() + ": the data does not fit in this computer's memory"};
  }

  void pair_up(Array& x, Array& y) {
    drop_heading(y, x.count);
    if (y.count != x.count) {
      const bool may_be_header =
          std::max(x.count, y.count) == std::min(x.count, y.count) + 1 && !(x.rows.empty() && y.rows.empty());
      throw InputError{fmt::format("{} has {} samples, but {} has {}{}", x.file, x.count, y.file, y.count,
                                   may_be_header ? R"(; if a header was read as a sample, say "header": true)" : "")};
    }
    if (!classes_) classes_ = classes_among(y);
    if (y.rows.empty()) return;
    empty_missing_labels(y, *classes_);
    if (!is_prediction_) drop_rows_without_targets(x, y);
  }

  // An earlier run's categories and medians stay, but the headings are those of this table.
  void note_columns(const Cells& x, const Array& y) {
    if (is_prediction_) return;
    if (needs_.may_have_words() && y.count > 0) refuse_telling_row_numbers(x, y, needs_.edition);
    std::vector<InputColumn> inputs = files_.columns ? std::move(files_.columns->inputs) : fitted_columns(x);
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].source = input_sources_[i];
    files_.columns = {std::move(inputs), target_sources_, file_width_, options_.csv.gaps, spellings_of_numbers(y)};
  }

  FileCells read(const FileNames& files, Holds holds, bool is_test) {
    InputFile file{locate_(files.names.front()), files.names.front()};
    if (is_array_file(file)) {
      FileCells cells;
      (holds == Holds::kY ? cells.y : cells.x).array =
          joined_arrays(file, files, locate_, is_prediction_ ? Mapping::kNever : Mapping::kIfLarge);
      return cells;
    }
    const CsvTable table = joined_tables(file, files, locate_, options_.csv, holds != Holds::kY);
    const ChosenColumns chosen = is_test ? chooser_.for_test(table, holds) : chooser_.for_training(table, holds);
    // Pixels, tokens, and the inputs of a model that knows no columns must all be numbers.
    const bool are_plain =
        !options_.shape.empty() || needs_.takes_tokens || (!files_.columns && (is_test || is_prediction_));
    FileCells wanted{.x = {.columns = readings_.of_inputs(table, chosen.x, files_.columns, are_plain, is_test)}};
    const bool is_label = needs_.may_have_words() && chosen.y.size() == 1;
    for (const std::size_t column : chosen.y)
      wanted.y.columns.push_back(is_label ? ColumnCells{column, Reading::kLabels}
                                          : ColumnCells{column, Reading::kValues, ColumnCells::Kind::kNumbers});
    if (holds == Holds::kBoth) readings_.require_all_found(options_.x.text());
    FileCells cells = read_cells(table, std::move(wanted));
    if (is_test) return cells;
    if (holds != Holds::kY && !files_.columns) check_input_cells(table, cells.x);
    if (is_label && readings_.names_as_categories(table, chosen.y[0], holds != Holds::kY)) files_.label_names = true;
    note_sources(table, chosen, holds);
    return cells;
  }

  void note_sources(const CsvTable& table, const ChosenColumns& chosen, Holds holds) {
    const auto source_of = [&](std::size_t column) {
      ColumnSource source = table.source_of(column);
      if (holds == Holds::kY) source.number = 0;
      return source;
    };
    std::transform(chosen.x.begin(), chosen.x.end(), std::back_inserter(input_sources_), source_of);
    std::transform(chosen.y.begin(), chosen.y.end(), std::back_inserter(target_sources_), source_of);
    if (holds != Holds::kY) file_width_ = table.width;
    if (!options_.csv.groups || !group_names_.empty()) return;
    if (const std::optional<std::size_t> column = table.find(*options_.csv.groups, holds != Holds::kY)) {
      group_names_ = table.cells_by_row(*column);
      groups_are_in_y_ = holds == Holds::kY;
    }
  }

  const DataOptions& options_;
  DataNeeds needs_;
  const Locate& locate_;
  bool is_prediction_;
  ColumnChooser chooser_;
  ColumnReadings readings_;
  DataFiles files_;
  std::optional<std::set<std::string>> classes_;  // the training set's labels, if they are words
  // Of the training set's files.
  std::vector<ColumnSource> input_sources_;
  std::vector<ColumnSource> target_sources_;
  std::size_t file_width_ = 0;
  std::map<std::uint32_t, std::string> group_names_;  // by row
  bool groups_are_in_y_ = false;
};

}  // namespace

DataFiles read_data_files(const DataOptions& options, const DataNeeds& needs, const Locate& locate) {
  return Reader{options, needs, locate}.read_all();
}

ArrayPair read_samples_to_predict(const DataOptions& options, const DataNeeds& needs, const Locate& locate,
                                  const std::vector<std::string>& class_names) {
  return Reader{options, needs, locate, &class_names}.read_all().train;
}

}  // namespace burro
