#include "server/project/export.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

ByteSource volunteers_table(const Ledger& ledger, std::int64_t campaign) {
  return [&ledger, campaign](const ByteSink& sink) {
    const auto time_text = [](std::time_t time) { return fmt::format("{:%F %T}", fmt::gmtime(time)); };
    write_row(sink, {"unit", "user", "name", "host", "sent_utc", "received_utc"});
    ledger.volunteers().for_each_contribution(campaign, [&](std::int64_t unit, const Contribution& one) {
      const auto [user, name, host] = one.public_cells();
      write_row(sink, {std::to_string(unit), user, name, host, time_text(one.sent), time_text(one.received)});
    });
  };
}

// Counts the units that are done. One without volunteers was computed here.
Json backing_of(const Ledger& ledger, const Campaign& campaign) {
  std::map<std::string, std::int64_t> by_copies;
  std::int64_t units = 0;
  std::int64_t audited = 0;
  std::int64_t segments = 0;
  std::int64_t unchecked = 0;
  ledger.for_each_unit(campaign.row().id, [&](const UnitRow& unit) {
    if (unit.state != UnitState::kDone) return;
    const std::size_t copies =
        ledger.volunteers().votes_of(ledger.volunteers().contributions(unit.campaign, unit.number));
    ++units;
    ++by_copies[std::to_string(copies)];
    audited += unit.audited > 0 ? 1 : 0;
    segments += unit.audited;
    unchecked += copies == 1 && unit.audited == 0 ? 1 : 0;
  });
  return {{"units", units},
          {"units_by_copies", by_copies},
          {"audited_units", audited},
          {"audited_segments", segments},
          {"units_with_one_copy_and_no_audit", unchecked},
          {"withdrawn_units", ledger.count_withdrawn(campaign.row().id)}};
}

void log_backing(const Json& backing) {
  std::vector<std::string> parts;
  for (const auto& entry : backing.at("units_by_copies").items()) {
    const std::string copies = fmt::format("with {} {}", entry.key(), entry.key() == "1" ? "copy" : "equal copies");
    parts.push_back(fmt::format("{} {}", entry.value().dump(), entry.key() == "0" ? "computed here" : copies));
  }
  if (parts.empty()) return;
  log::info("Units behind this export: {}. {} were audited, in {} segments", fmt::join(parts, ", "),
            backing.at("audited_units").dump(), backing.at("audited_segments").dump());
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
  ExportedFiles files = campaign.files_of_answer();
  const Json backing = backing_of(ledger, campaign);
  files["backing.json"] = backing.dump(1) + "\n";
  StreamedFiles tables = campaign.tables_of_units();
  if (ledger.volunteers().have_contributed_to(campaign.row().id))
    tables["volunteers.csv"] = volunteers_table(ledger, campaign.row().id);
  log_backing(backing);
  return write_export(folder, files, std::move(tables));
}

std::vector<fs::path> export_unit(const Campaign& campaign, std::int64_t number, const fs::path& folder) {
  return write_export(folder, campaign.files_of_unit(number), {});
}

}  // namespace burro::server
