// A first unit for a table: a small net that stops at its best epoch.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "workunits/json.h"

namespace burro::inspect {

struct StarterUnit {
  Json data;                 // the keys that say how to read the file
  std::vector<Json> labels;  // these four hold names of columns
  std::vector<Json> ignored;
  std::vector<Json> categories;
  std::vector<Json> rebased;
  std::size_t classes = 0;  // 0 for a regression
  bool takes_labels_as_names = false;
  std::uint64_t samples = 0;

  [[nodiscard]] std::string text() const {
    const auto json_text = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
    std::vector<std::string> keys{fmt::format(R"("x": {})", json_text(data.at("x")))};
    for (const char* key : {"header", "separator"}) {
      if (data.contains(key)) keys.push_back(fmt::format(R"("{}": {})", key, json_text(data.at(key))));
    }
    for (const auto& [key, names] :
         {std::pair{"label", &labels}, {"ignore", &ignored}, {"categories", &categories}, {"rebase", &rebased}}) {
      std::vector<std::string> items;
      std::transform(names->begin(), names->end(), std::back_inserter(items), json_text);
      if (!items.empty())
        keys.push_back(fmt::format(R"("{}": {})", key,
                                   items.size() == 1 ? items[0] : fmt::format("[{}]", fmt::join(items, ", "))));
    }
    if (takes_labels_as_names) keys.emplace_back(R"("label_names": true)");
    keys.push_back(
        fmt::format(R"("standardize": true, "holdout": 0.2, "{}": true)", classes != 0 ? "stratify" : "y_standardize"));
    return fmt::format(R"({{
  "kind": "train",
  "data": {{
    {}
  }},
  "net": "128n-relu-drop0.1-64n-relu-{}n",
  "loss": "{}",
  "optimizer": "adamw",
  "batch": {},
  "epochs": 500, "keep": "best", "patience": 30
}}
)",
                       fmt::join(keys, ",\n    "), classes != 0 ? classes : labels.size(),
                       classes != 0 ? "cross_entropy" : "l2", samples > 10'000 ? 128 : 32);
  }
};

}  // namespace burro::inspect
