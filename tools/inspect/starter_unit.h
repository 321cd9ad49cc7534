// A first unit for a table: a small net that stops at its best epoch.
#pragma once

#include <nlohmann/json.hpp>

#include "workunits/json.h"

namespace burro::inspect {

struct StarterUnit {
  Json data;                 // the keys that say how to read the file
  std::vector<Json> labels;  // these four hold names of columns
  std::vector<Json> ignored;
  std::vector<Json> categories;
  std::vector<Json> numbers;
  std::size_t classes = 0;  // 0 for a regression
  bool takes_labels_as_names = false;
  bool is_in_order_of_time = false;
  std::uint64_t samples = 0;

  // Returns a unit that loads. It gives up the order of time, and then the holdout, if they stand in the way. Throws
  // an InputError if that is not enough.
  [[nodiscard]] std::string checked_text() const;
};

}  // namespace burro::inspect
