#include "workunits/data/data_files.h"

#include <fmt/core.h>

#include <array>
#include <new>

#include "support/errors.h"
#include "workunits/data/csv_columns.h"
#include "workunits/data/idx.h"
#include "workunits/data/labels.h"
#include "workunits/data/npy.h"

namespace burro {
namespace {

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

class Reader {
 public:
  Reader(const DataOptions& options, bool are_labels, const Locate& locate)
      : options_{options}, are_labels_{are_labels}, locate_{locate}, chooser_{options.csv, are_labels} {}

  ArrayPair training_set() {
    const std::optional<std::string> y = unless_same_table(options_.x, options_.y);
    ArrayPair pair = read_pair(options_.x, y, y ? Holds::kX : Holds::kBoth, /*is_test=*/false);
    chooser_.require_all_found();
    if (are_labels_ && !pair.y && !options_.csv.may_lack_labels)
      pair.x.fail(R"(the loss needs labels for these samples: name their file in "y")");
    return pair;
  }

  ArrayPair test_set(const ArrayPair& train) {
    if (options_.test_y && !train.y) throw InputError{R"("test_y" is given, but the training set has no "y")"};
    const std::optional<std::string> y = unless_same_table(*options_.test_x, options_.test_y);
    ArrayPair pair = read_pair(*options_.test_x, y, y || !train.y ? Holds::kX : Holds::kBoth, /*is_test=*/true);
    if (train.y && !pair.y) {
      pair.x.fail(
          fmt::format(R"(the test set lacks its {}; give them as "test_y", or use "holdout" in place of "test_x")",
                      are_labels_ ? "labels" : "targets"));
    }
    return pair;
  }

 private:
  // A table that is named twice must not have its labels among its inputs.
  [[nodiscard]] std::optional<std::string> unless_same_table(const std::string& x,
                                                             const std::optional<std::string>& y) const {
    return y == x && (are_labels_ || !options_.csv.label.empty()) ? std::nullopt : y;
  }

  ArrayPair read_pair(const std::string& x, const std::optional<std::string>& y, Holds x_holds, bool is_test) {
    FileArrays arrays = read(x, x_holds, is_test);
    ArrayPair pair{std::move(*arrays.x), y ? read(*y, Holds::kY, is_test).y : std::move(arrays.y)};
    if (!pair.y) return pair;
    drop_heading(*pair.y, pair.x.count);
    if (pair.y->count != pair.x.count) {
      const bool may_be_header = std::max(pair.x.count, pair.y->count) == std::min(pair.x.count, pair.y->count) + 1 &&
                                 !(pair.x.rows.empty() && pair.y->rows.empty());
      throw InputError{fmt::format("{} has {} samples, but {} has {}{}", x, pair.x.count, pair.y->file, pair.y->count,
                                   may_be_header ? R"(; if a header was read as a sample, say "header": true)" : "")};
    }
    return pair;
  }

  FileArrays read(const std::string& name, Holds holds, bool is_test) try {
    InputFile file{locate_(name), name};
    if (is_idx(file) || is_npy(file)) {
      FileArrays arrays;
      (holds == Holds::kY ? arrays.y : arrays.x) = is_idx(file) ? read_idx(file) : read_npy(file);
      return arrays;
    }
    refuse_other_formats(file);
    const CsvTable table{file, options_.csv};
    return read_columns(table, is_test ? chooser_.for_test(table, holds) : chooser_.for_training(table, holds),
                        are_labels_);
  } catch (const std::bad_alloc&) {
    throw UnavailableError{name + ": the data does not fit in this computer's memory"};
  }

  const DataOptions& options_;
  bool are_labels_;
  const Locate& locate_;
  ColumnChooser chooser_;
};

}  // namespace

DataFiles read_data_files(const DataOptions& options, bool are_labels, const Locate& locate) {
  Reader reader{options, are_labels, locate};
  DataFiles files{reader.training_set()};
  if (options.test_x) files.test = reader.test_set(files.train);
  return files;
}

}  // namespace burro
