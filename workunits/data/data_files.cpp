#include "workunits/data/data_files.h"

#include <fmt/core.h>

#include <array>
#include <new>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/data/csv_columns.h"
#include "workunits/data/csv_numbers.h"
#include "workunits/data/idx.h"
#include "workunits/data/labels.h"
#include "workunits/data/npy.h"
#include "workunits/data/table_encoding.h"

namespace burro {
namespace {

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
        files_{.columns = options.csv.columns, .label_names = options.label_names} {
    if (model_classes != nullptr) classes_.emplace(model_classes->begin(), model_classes->end());
  }

  DataFiles read_all() && {
    files_.train = training_set();
    if (options_.test_x) files_.test = test_set();
    return std::move(files_);
  }

 private:
  using Reading = ColumnCells::Reading;

  ArrayPair training_set() {
    const std::optional<std::string> y = unless_same_table(options_.x, options_.y);
    ArrayPair pair = read_pair(options_.x, y, y ? Holds::kX : Holds::kBoth, /*is_test=*/false);
    chooser_.require_all_found();
    require_all_found("categories", options_.csv.categories);
    require_all_found("rebase", options_.csv.rebase);
    if (options_.columns_file && pair.x.rows.empty()) pair.x.fail(R"("columns" is given, but this is no CSV file)");
    if (needs_.are_labels && !pair.y && !is_prediction_)
      pair.x.fail(R"(the loss needs labels for these samples: name their file in "y")");
    return pair;
  }

  ArrayPair test_set() {
    const bool has_y = files_.train.y.has_value();
    if (options_.test_y && !has_y) throw InputError{R"("test_y" is given, but the training set has no "y")"};
    const std::optional<std::string> y = unless_same_table(*options_.test_x, options_.test_y);
    ArrayPair pair = read_pair(*options_.test_x, y, y || !has_y ? Holds::kX : Holds::kBoth, /*is_test=*/true);
    if (has_y && !pair.y) {
      pair.x.fail(
          fmt::format(R"(the test set lacks its {}; give them as "test_y", or use "holdout" in place of "test_x")",
                      needs_.are_labels ? "labels" : "targets"));
    }
    return pair;
  }

  void require_all_found(std::string_view key, const std::vector<ColumnName>& names) const {
    for (const ColumnName& name : names) {
      if (found_names_.contains(&name)) continue;
      throw InputError{fmt::format(R"("{}": {} has no column {})", key, options_.x,
                                   name.heading.empty() ? std::to_string(name.number) : excerpt(name.heading))};
    }
  }

  // A table that is named twice must not have its labels among its inputs.
  [[nodiscard]] std::optional<std::string> unless_same_table(const std::string& x,
                                                             const std::optional<std::string>& y) const {
    return y == x && (needs_.are_labels || !options_.csv.label.empty()) ? std::nullopt : y;
  }

  ArrayPair read_pair(const std::string& x_name, const std::optional<std::string>& y_name, Holds x_holds,
                      bool is_test) try {
    auto [x, y] = read(x_name, x_holds, is_test);
    if (y_name) y = read(*y_name, Holds::kY, is_test).y;
    if (y.array.count > 0) pair_up(x.array, y.array);
    if (!x.columns.empty() && !is_test) note_columns(x);
    ArrayPair pair{!x.columns.empty() && files_.columns ? encoded(std::move(x), files_.columns->inputs)
                                                        : std::move(x.array)};
    if (y.array.count > 0) pair.y = std::move(y.array);
    return pair;
  } catch (const std::bad_alloc&) {
    throw UnavailableError{x_name + ": the data does not fit in this computer's memory"};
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
  void note_columns(const Cells& x) {
    if (is_prediction_) return;
    std::vector<InputColumn> inputs = files_.columns ? std::move(files_.columns->inputs) : fitted_columns(x);
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].source = input_sources_[i];
    files_.columns = {std::move(inputs), target_sources_, file_width_};
  }

  FileCells read(const std::string& name, Holds holds, bool is_test) {
    InputFile file{locate_(name), name};
    if (is_idx(file) || is_npy(file)) {
      FileCells cells;
      (holds == Holds::kY ? cells.y : cells.x).array = is_idx(file) ? read_idx(file) : read_npy(file);
      return cells;
    }
    refuse_other_formats(file);
    const CsvTable table{file, options_.csv, holds != Holds::kY};
    const ChosenColumns chosen = is_test ? chooser_.for_test(table, holds) : chooser_.for_training(table, holds);
    FileCells wanted{.x = {.columns = input_readings(table, chosen.x, is_test)}};
    const bool is_label = needs_.may_have_words() && chosen.y.size() == 1;
    for (const std::size_t column : chosen.y)
      wanted.y.columns.push_back({column, is_label ? Reading::kLabels : Reading::kNumbers});
    if (holds == Holds::kBoth) require_all_found("categories", options_.csv.categories);
    FileCells cells = read_cells(table, std::move(wanted));
    if (is_test) return cells;
    if (holds != Holds::kY && !files_.columns) check_input_cells(table, cells.x, options_.csv);
    if (is_label && columns_named(table, options_.csv.categories, holds != Holds::kY).contains(chosen.y[0]))
      files_.label_names = true;
    note_sources(table, chosen, holds);
    return cells;
  }

  std::set<std::size_t> columns_named(const CsvTable& table, const std::vector<ColumnName>& names, bool by_number_too) {
    std::set<std::size_t> columns;
    for (const ColumnName& name : names) {
      if (const std::optional<std::size_t> column = table.find(name, by_number_too)) {
        columns.insert(*column);
        found_names_.insert(&name);
      }
    }
    return columns;
  }

  // Pixels, tokens, and the inputs of a model that knows no columns must all be numbers.
  std::vector<ColumnCells> input_readings(const CsvTable& table, const std::vector<std::size_t>& columns,
                                          bool is_test) {
    if (columns.empty()) return {};
    const bool is_plain =
        !options_.shape.empty() || needs_.takes_tokens || (!files_.columns && (is_test || is_prediction_));
    const std::set<std::size_t> categories =
        is_test ? std::set<std::size_t>{} : columns_named(table, options_.csv.categories, /*by_number_too=*/true);
    const std::set<std::size_t> rebased =
        is_test ? std::set<std::size_t>{} : columns_named(table, options_.csv.rebase, /*by_number_too=*/true);
    std::vector<ColumnCells> readings;
    for (const std::size_t column : columns) {
      Reading asked = rebased.contains(column) ? Reading::kRebased : Reading::kAsFound;
      if (categories.contains(column)) asked = Reading::kWords;
      readings.push_back(files_.columns
                             ? reading_of_known(table, {column, asked}, files_.columns->inputs.at(readings.size()))
                             : ColumnCells{column, asked});
      const Reading found = readings.back().reading;
      if (is_plain && (found == Reading::kAsFound || found == Reading::kNumbers))
        readings.back().reading = Reading::kAllNumbers;
    }
    return readings;
  }

  static ColumnCells reading_of_known(const CsvTable& table, const ColumnCells& asked, const InputColumn& known) {
    if ((asked.reading == Reading::kWords && known.categories.empty()) ||
        (asked.reading == Reading::kRebased && known.base == 0)) {
      log::warning(R"({}: {} is read as in the run of "columns", whatever "categories" and "rebase" say)",
                   table.text.name(), table.column_text(asked.column));
    }
    return {asked.column, known.categories.empty() ? Reading::kNumbers : Reading::kWords, known.base};
  }

  void note_sources(const CsvTable& table, const ChosenColumns& chosen, Holds holds) {
    const auto source_of = [&](std::size_t column) {
      return ColumnSource{table.headings.empty() ? "" : table.typed_headings[column],
                          holds == Holds::kY ? 0 : column + 1};
    };
    std::transform(chosen.x.begin(), chosen.x.end(), std::back_inserter(input_sources_), source_of);
    std::transform(chosen.y.begin(), chosen.y.end(), std::back_inserter(target_sources_), source_of);
    if (holds != Holds::kY) file_width_ = table.width;
  }

  const DataOptions& options_;
  DataNeeds needs_;
  const Locate& locate_;
  bool is_prediction_;
  ColumnChooser chooser_;
  DataFiles files_;
  std::optional<std::set<std::string>> classes_;  // the training set's labels, if they are words
  std::set<const ColumnName*> found_names_;
  // Of the training set's files.
  std::vector<ColumnSource> input_sources_;
  std::vector<ColumnSource> target_sources_;
  std::size_t file_width_ = 0;
};

}  // namespace

void refuse_other_formats(InputFile& file) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kOtherFormats{{
      {"PK\x03\x04",
       "this is a zip archive, such as .npz or .xlsx; unzip it and name a file inside, or save a sheet as CSV"},
      {"\xd0\xcf\x11\xe0", "this is an Excel workbook; save the sheet as CSV"},
      {"\x1f\x8b", "the file is gzipped twice; unpack it once"},
      {"\x80", "this is a Python pickle; save the array with numpy.save()"},
      {"<!DOCTYPE", "this is a web page; download the data again"},
      {"version https://git-lfs", "this only points to the data; fetch it with git lfs pull"},
  }};
  for (const auto& [magic, advice] : kOtherFormats) {
    if (file.peek(magic.size()) == magic) file.fail(advice);
  }
}

DataFiles read_data_files(const DataOptions& options, const DataNeeds& needs, const Locate& locate) {
  return Reader{options, needs, locate}.read_all();
}

ArrayPair read_samples_to_predict(const DataOptions& options, const DataNeeds& needs, const Locate& locate,
                                  const std::vector<std::string>& class_names) {
  return Reader{options, needs, locate, &class_names}.read_all().train;
}

}  // namespace burro
