// The value of a unit's key `data`, as typed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
  std::optional<bool> header;
  bool may_lack_labels = false;  // true of the samples for a prediction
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
  float holdout = 0;
  bool standardize = false;
  CsvOptions csv;

  static DataOptions parse(const Json& data);
};

}  // namespace burro
