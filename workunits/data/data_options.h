// The value of a unit's key `data`, as typed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workunits/data/csv/csv_options.h"
#include "workunits/data/data_set.h"
#include "workunits/data/file_names.h"

namespace burro {

struct DataOptions {
  // A text or a corpus stands in place of all that follows but `holdout` and the encoding.
  FileNames text;
  FileNames holdout_text;
  std::vector<Shard> tokens;
  std::vector<Shard> holdout_tokens;
  std::optional<ElementType> token_type;
  std::uint32_t context = 0;

  FileNames x;
  FileNames y;
  FileNames holdout_x;
  FileNames holdout_y;
  FileNames test_x;
  FileNames test_y;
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

// Whether a unit's `data`, typed or canonical, names files to hold out.
bool names_holdout_files(const Json& data);
// Whether its samples are cut from a text or a corpus.
bool is_cut_from_sequence(const Json& data);

}  // namespace burro
