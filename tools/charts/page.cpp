#include "tools/charts/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <nlohmann/json.hpp>
#include <utility>

namespace burro {
namespace {

// The colours are Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::string_view kStyleSheet = R"(
:root{color-scheme:light dark;--ink:#1d2228;--soft:#5d6670;--rule:#dde1e6;--paper:#fff;--link:#0065a0}
@media(prefers-color-scheme:dark){:root{--ink:#e4e7eb;--soft:#9aa4af;--rule:#363c44;--paper:#16191d;--link:#56b4e9}}
body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:68rem;margin:2rem auto;padding:0 1rem}
h1{font-size:1.6rem;margin:0}h2{font-size:1.3rem;margin:2.2rem 0 .4rem;padding-top:1rem;border-top:1px solid var(--rule)}
h3,figcaption{font-size:1rem;font-weight:600;margin:1.2rem 0 .3rem}p{color:var(--soft);margin:.4rem 0;max-width:46rem}
h1,h2,p,a{overflow-wrap:anywhere}.highlight{color:var(--ink);font-size:1.1rem;font-weight:600;margin:.8rem 0;max-width:none}
nav{display:flex;flex-wrap:wrap;gap:.5rem;margin:.8rem 0}nav a{padding:.5rem .9rem;border:1px solid var(--rule);border-radius:.4rem;text-decoration:none}
a,summary{color:var(--link)}summary{cursor:pointer;padding:.5rem 0}details .scroll{max-height:none}
progress{width:100%;height:.9rem;accent-color:#0072b2}
.scroll{overflow:auto;max-height:26rem}table{border-collapse:collapse;font-variant-numeric:tabular-nums}
th,td{text-align:left;padding:.15rem 1.2rem .15rem 0;vertical-align:top}td{overflow-wrap:anywhere}
th{color:var(--soft);font-weight:500;white-space:nowrap}thead th{position:sticky;top:0;background:var(--paper);border-bottom:1px solid var(--rule)}
thead~tbody td{overflow-wrap:normal}.number{text-align:right}
.charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(26rem,100%),1fr));gap:0 2rem}figure{margin:0}
svg text{fill:var(--soft);font-size:12px}.grid{stroke:var(--rule)}.line{fill:none;stroke:currentColor;stroke-width:2}
.box{fill:var(--paper);stroke:currentColor;stroke-width:1.5}
circle{fill:currentColor}.legend{list-style:none;margin:0;padding:0;font-size:.85rem}.legend span{color:var(--ink)}
.legend li::before{content:"\25CF  "}
.surface label{display:inline-block;margin:.2rem 1.2rem .2rem 0}.surface select{font:inherit;max-width:100%}.surface text{pointer-events:none;font-size:13px}
.best{stroke:#d55e00;stroke-width:3}.turns{cursor:grab;touch-action:pan-y;user-select:none}
.colour0{color:#0072b2}.colour1{color:#e69f00}.colour2{color:#009e73}.colour3{color:#cc79a7}.colour4{color:#56b4e9}.colour5{color:#d55e00}
@media(max-width:30rem){body{margin-top:1rem}svg text{font-size:16px}table{font-size:14px}th,td{padding-right:.7rem}tbody th{white-space:normal}
.cards thead,.cards td:empty{display:none}.cards :is(table,tbody,tr,td){display:block}.cards tr{padding:.4rem 0;border-top:1px solid var(--rule)}
.cards tbody td:nth-child(n){text-align:left;padding:0;overflow-wrap:anywhere}.cards td::before{content:attr(data-label) " ";color:var(--soft)}}
)";

bool is_column_of_numbers(const Table& table, std::size_t column) {
  return !table.headings.empty() && std::all_of(table.rows.begin(), table.rows.end(), [&](const auto& row) {
    return row.at(column).empty() || row.at(column) == "..." || is_numeral(row.at(column));
  });
}

}  // namespace

std::string escaped_html(std::string_view text) {
  return boost::property_tree::xml_parser::encode_char_entities(std::string{text});
}

void Page::add_heading(std::string_view text) { body_ += fmt::format("<h2 id=\"{0}\">{0}</h2>\n", escaped_html(text)); }

void Page::add_paragraph(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", escaped_html(text)); }

void Page::add_highlight(std::string_view text) {
  body_ += fmt::format("<p class=\"highlight\">{}</p>\n", escaped_html(text));
}

void Page::add_links(const std::vector<Link>& links) {
  body_ += "<nav>";
  for (const Link& link : links)
    body_ += fmt::format(R"(<a href="{}">{}</a>)", escaped_html(link.address), escaped_html(link.text));
  body_ += "</nav>\n";
}

void Page::add_progress(double fraction) { body_ += fmt::format("<progress value=\"{:.4f}\"></progress>\n", fraction); }

void Page::add_table(const Table& table, OnPhones on_phones) {
  if (table.rows.empty()) return;
  const bool has_cards = on_phones == OnPhones::kCards && !table.headings.empty();
  std::vector<std::string> attributes;
  for (std::size_t i = 0; i < table.rows.front().size(); ++i) {
    attributes.emplace_back(is_column_of_numbers(table, i) ? R"( class="number")" : "");
    if (has_cards) attributes.back() += fmt::format(R"( data-label="{}")", escaped_html(table.headings.at(i)));
  }
  const auto line = [&](const std::vector<std::string>& cells, std::size_t heading_cells) {
    std::string html = "<tr>";
    for (std::size_t i = 0; i < cells.size(); ++i) {
      html +=
          fmt::format("<{0}{1}>{2}</{0}>", i < heading_cells ? "th" : "td", attributes.at(i), escaped_html(cells[i]));
    }
    return html + "</tr>\n";
  };
  if (!table.title.empty()) body_ += fmt::format("<h3>{}</h3>\n", escaped_html(table.title));
  body_ += fmt::format(R"(<div class="scroll{}"><table>)", has_cards ? " cards" : "");
  if (!table.headings.empty()) body_ += fmt::format("<thead>{}</thead>", line(table.headings, table.headings.size()));
  body_ += "<tbody>\n";
  for (const std::vector<std::string>& row : table.rows) body_ += line(row, table.headings.empty() ? 1 : 0);
  body_ += "</tbody></table></div>\n";
}

void Page::add_folded_table(Table table) {
  if (table.rows.empty()) return;
  body_ += fmt::format("<details><summary>{}</summary>", escaped_html(std::exchange(table.title, "")));
  add_table(table);
  body_ += "</details>\n";
}

void Page::add_charts(const std::vector<Chart>& charts) {
  body_ += R"(<div class="charts">)";
  for (const Chart& chart : charts) {
    body_ += fmt::format(R"(<figure><figcaption>{}</figcaption>{}<ul class="legend">)", escaped_html(chart.title),
                         chart.svg());
    for (std::size_t i = 0; i < chart.series.size() && chart.series.size() > 1; ++i) {
      body_ += fmt::format(R"(<li class="colour{}"><span>{}</span></li>)", i % Chart::kColours,
                           escaped_html(chart.series[i].name));
    }
    body_ += "</ul></figure>\n";
  }
  body_ += "</div>\n";
}

void Page::add_surface(const Surface& surface) {
  const nlohmann::json data{{"measure", surface.measure},
                            {"is_lower_better", surface.is_lower_better},
                            {"axes", surface.axes},
                            {"points", surface.points}};
  body_ += fmt::format(R"(<div class="surface" data-surface="{}"><h3>The {} by setting</h3>
<p>Each cell has the best of its settings, and the best cell has a frame. Pale cells were not tried, and their colours
and heights are guessed from the others. Drag the surface to turn it.<noscript> It needs JavaScript.</noscript></p>
<label>Across <select></select></label><label>Up <select></select></label>
<div class="charts"><svg viewBox="0 0 500 335" role="img" aria-label="A map"></svg>
<svg class="turns" viewBox="0 0 500 335" tabindex="0" role="img" aria-label="A surface; the arrow keys turn it"></svg></div></div>
)",
                       escaped_html(data.dump()), escaped_html(surface.measure));
  has_surface_ = true;
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1>
{2}{3}</body></html>
)",
                     escaped_html(title_), kStyleSheet, body_,
                     has_surface_ ? fmt::format("<script>{}</script>", embedded_script("surface.js")) : "");
}

}  // namespace burro
