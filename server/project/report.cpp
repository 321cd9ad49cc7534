#include "server/project/report.h"

#include <fmt/chrono.h>

namespace burro::server {

std::string report_html(Project& project, const std::vector<std::string>& names, const Health& health) {
  Page page{"Burro campaigns"};
  page.add_paragraph(fmt::format("As of {:%F %R} UTC", fmt::gmtime(std::time(nullptr))));
  for (const std::string& name : names) {
    const Status status{project, name, health};
    page.add_heading(status.campaign->row().name);
    page.add_paragraph(status.sentence());
    page.add_progress(status.overview.fraction);
    for (bool is_first = true; const Table& table : status.overview.tables) {
      page.add_table(table);
      if (std::exchange(is_first, false)) page.add_charts(status.campaign->charts());
    }
    page.add_table(status.problems);
  }
  return page.html();
}

}  // namespace burro::server
