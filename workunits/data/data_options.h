// The value of a unit's key `data`, as typed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workunits/data/csv/csv_options.h"
#include "workunits/data/data_set.h"

namespace burro {

struct DataOptions {
  std::optional<std::string> text;  // in place of all that follows but `holdout` and the encoding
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
  bool says_holdout_by = false;
  std::optional<bool> standardize;
  std::optional<Pooling> pooling;  // if "standardize" names one
  GivenStatistics given;
  std::optional<bool> y_standardize;
  bool takes_test_as_is = false;
  bool label_names = false;  // labels are names, even if they are numbers
  std::optional<std::string> columns_file;
  CsvOptions csv;

  static DataOptions parse(const Json& data, Edition edition = {});
  // Later tables follow these columns, and have the same marks for a gap.
  void follow(TableColumns columns);
};

}  // namespace burro
