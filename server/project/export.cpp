#include "server/project/export.h"

#include <fmt/chrono.h>

#include "support/errors.h"
#include "support/files.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

ByteSource volunteers_table(const Ledger& ledger, std::int64_t campaign) {
  return [&ledger, campaign](const ByteSink& sink) {
    const auto time_text = [](std::time_t time) { return fmt::format("{:%F %T}", fmt::gmtime(time)); };
    write_row(sink, {"unit", "user", "name", "host", "sent_utc", "received_utc"});
    ledger.volunteers().for_each_contribution(campaign, [&](std::int64_t unit, const Contribution& one) {
      write_row(sink, {std::to_string(unit), std::to_string(one.user), one.user_name, std::to_string(one.host),
                       time_text(one.sent), time_text(one.received)});
    });
  };
}

// An earlier export is known by its table.
std::vector<fs::path> write_export(const fs::path& folder, const ExportedFiles& whole, StreamedFiles files) {
  for (const auto& file : whole) files[file.first] = [&file](const ByteSink& sink) { sink(file.second); };
  const auto is_there = [&](const auto& file) { return file_exists(folder / file.first); };
  const auto is_table_there = [&](const auto& file) { return file.first.ends_with(".csv") && is_there(file); };
  if (std::any_of(files.begin(), files.end(), is_there) && std::none_of(files.begin(), files.end(), is_table_there)) {
    throw InputError{folder.string() + " holds files that would be overwritten; choose another --out"};
  }
  create_folder(folder);
  std::vector<fs::path> paths;
  for (const auto& [name, bytes] : files) write_file(paths.emplace_back(folder / name), bytes);
  return paths;
}

}  // namespace

std::vector<fs::path> export_answer(const Ledger& ledger, const Campaign& campaign, const fs::path& folder) {
  StreamedFiles tables = campaign.tables_of_units();
  bool has_volunteers = false;
  ledger.volunteers().for_each_contribution(campaign.row().id,
                                            [&](std::int64_t, const Contribution&) { has_volunteers = true; });
  if (has_volunteers) tables["volunteers.csv"] = volunteers_table(ledger, campaign.row().id);
  return write_export(folder, campaign.files_of_answer(), std::move(tables));
}

std::vector<fs::path> export_unit(const Campaign& campaign, std::int64_t number, const fs::path& folder) {
  return write_export(folder, campaign.files_of_unit(number), {});
}

}  // namespace burro::server
