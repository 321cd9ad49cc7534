// One HTML page that needs no other file and runs no script. All text that it is given stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/table.h"
#include "tools/charts/chart.h"

namespace burro {

std::string escaped_html(std::string_view text);

class Page {
 public:
  explicit Page(std::string title) : title_{std::move(title)} {}

  void add_heading(std::string_view text);
  void add_paragraph(std::string_view text);
  void add_progress(double fraction);
  void add_table(const Table& table);
  // The charts stand side by side, as far as there is room.
  void add_charts(const std::vector<Chart>& charts);

  [[nodiscard]] std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace burro
