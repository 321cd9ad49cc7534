// The value of a unit's key `data`, as typed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workunits/data/holdout.h"
#include "workunits/data/table_columns.h"
#include "workunits/json.h"

namespace burro {

// A column is named by its heading, or by its number from 1. Text that is a number may be either.
struct ColumnName {
  std::string heading;
  std::size_t number = 0;
};

struct CsvOptions {
  std::vector<ColumnName> label;
  std::vector<ColumnName> ignore;
  std::vector<ColumnName> categories;
  std::vector<ColumnName> rebase;
  std::optional<bool> header;
  std::optional<char> separator;
  std::optional<TableColumns> columns;  // of an earlier run, which the inputs are to follow
};

enum class Layout : std::uint8_t { kChannelsFirst, kChannelsLast };

struct DataOptions {
  std::optional<std::string> text;  // in place of all that follows but `holdout`
  std::uint32_t context = 0;
  std::string x;
  std::optional<std::string> y;
  std::optional<std::string> test_x;
  std::optional<std::string> test_y;
  std::vector<std::uint64_t> shape;  // none, or up to three extents in the order of `layout`
  std::optional<Layout> layout;
  std::optional<float> scale;
  std::optional<float> y_scale;
  Holdout holdout;
  bool standardize = false;
  bool y_standardize = false;
  bool label_names = false;  // labels are names, even if they are numbers
  std::optional<std::string> columns_file;
  CsvOptions csv;

  static DataOptions parse(const Json& data);
};

}  // namespace burro
