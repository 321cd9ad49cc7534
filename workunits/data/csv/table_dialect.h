// How a CSV file is written, as a command's options say it. Each field stands for a key of a unit's `data`.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workunits/json.h"

namespace burro {

struct TableDialect {
  std::optional<bool> header;
  std::string separator;
  std::string encoding;
  std::string date_order;
  std::vector<std::string> missing;
  bool is_typed = false;

  [[nodiscard]] Json keys() const {
    Json data = Json::object();
    if (header) data["header"] = *header;
    if (!separator.empty()) data["separator"] = separator;
    if (!encoding.empty()) data["encoding"] = encoding;
    if (!date_order.empty()) data["date_order"] = date_order;
    if (!missing.empty()) data["missing"] = missing;
    if (is_typed) data["typed"] = true;
    return data;
  }
};

}  // namespace burro
