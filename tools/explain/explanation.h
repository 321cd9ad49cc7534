// An Explanation holds facts about a file, and renders them as text, HTML or JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/table.h"
#include "tools/charts/chart.h"
#include "workunits/json.h"

namespace burro {

// Keys are in snake case. People see them with spaces. The value of one that ends in "_bytes" is shown as a size, and
// of one that ends in "_seconds" as a duration.
struct Section {
  std::string key;
  std::vector<std::string> columns;  // none: each row is a key and its value
  std::vector<Json> rows;            // each a list

  [[nodiscard]] Table table() const;
};

struct Explanation {
  std::vector<Section> sections;
  std::vector<Chart> charts;

  void append(Explanation more);

  // In text and in HTML, a list of numbers is cut short, and a long table keeps its two ends.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string html(const std::string& title) const;
  [[nodiscard]] Json json() const;
};

// Makes a section of keys and values. An entry whose value is null is left out.
Section facts(std::string key, const std::vector<std::pair<std::string, Json>>& entries);

}  // namespace burro
