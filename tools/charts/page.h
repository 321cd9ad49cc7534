// One HTML page that needs no other file, and runs a script only to draw a surface. All text that it is given stays
// text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/table.h"
#include "tools/charts/chart.h"
#include "tools/charts/surface.h"

namespace burro {

std::string escaped_html(std::string_view text);

class Page {
 public:
  struct Link {
    std::string text;
    std::string address;
  };

  explicit Page(std::string title) : title_{std::move(title)} {}

  // The address "#TEXT" leads to it.
  void add_heading(std::string_view text);
  void add_paragraph(std::string_view text);
  void add_highlight(std::string_view text);
  void add_links(const std::vector<Link>& links);
  void add_progress(double fraction);
  // On a phone a wide table scrolls sideways, or else each row becomes a card of labelled values.
  enum class OnPhones : std::uint8_t { kScroll, kCards };
  void add_table(const Table& table, OnPhones on_phones = OnPhones::kScroll);
  // Only its title shows, until the reader opens it.
  void add_folded_table(Table table);
  // The charts stand side by side, as far as there is room.
  void add_charts(const std::vector<Chart>& charts);
  void add_surface(const Surface& surface);

  [[nodiscard]] std::string html() const;

 private:
  std::string title_;
  std::string body_;
  bool has_surface_ = false;
};

}  // namespace burro
