#include "server/result_store.h"

#include <fmt/core.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "server/sqlite_file.h"
#include "support/files.h"
#include "support/gzip.h"
#include "support/sha256.h"
#include "support/text.h"
#include "workunits/json.h"
#include "workunits/result_file.h"

namespace burro::server {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Contribution, user, host, copy, sent, received)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, contributions, finished, needs_audit, audited, result)

namespace {

constexpr const char* kResultsTable =
    "CREATE TABLE results(unit TEXT PRIMARY KEY, provenance TEXT NOT NULL, checksum INTEGER) WITHOUT ROWID";
// A zlib stream has a checksum of its own.
constexpr const char* kOutputsTable = R"(
CREATE TABLE outputs(
  unit TEXT NOT NULL, name TEXT NOT NULL, part INTEGER NOT NULL, size INTEGER NOT NULL, bytes BLOB NOT NULL,
  PRIMARY KEY(unit, name, part)))";

constexpr std::size_t kPartBytes = 64 << 20;  // SQLite's limit on a value is below ours on a model

Provenance provenance_in(const SqliteFile::Row& row) {
  return parse_stored_json(row.getColumn("provenance").getText());
}

}  // namespace

ResultStore::ResultStore(std::filesystem::path path) : path_{std::move(path)} {}
ResultStore::~ResultStore() = default;

bool ResultStore::exists() const { return file_ || file_exists(path_); }

SqliteFile& ResultStore::file() try {
  if (file_) return *file_;
  create_folder(path_.parent_path());
  file_ = std::make_unique<SqliteFile>(path_, kVersion);
  file_->share_with_readers();
  file_->upgrade_to(kVersion, [&] {
    if (file_->version() == 1) return add_checksums_to_version_1();
    for (const char* table : {kResultsTable, kOutputsTable}) file_->run(table);
  });
  return *file_;
} catch (const std::exception&) {
  file_.reset();
  throw;
}

// It also drops the users' names. A result that cannot be read gets no checksum, and so stays damaged.
void ResultStore::add_checksums_to_version_1() {
  file_->run("ALTER TABLE results RENAME TO old_results");
  file_->run(kResultsTable);
  const auto convert = [&](const SqliteFile::Row& row) {
    const std::string unit = row.getColumn("unit");
    try {
      Json provenance = Json::parse(row.getColumn("provenance").getText());
      for (Json& one : provenance.at("contributions")) one["copy"] = 0;
      provenance.update({{"audited", 0}, {"result", has(unit, kResultName) ? sha256(read(unit, kResultName)) : ""}});
      set_provenance(unit, provenance);
    } catch (const std::exception&) {
      file_->run("INSERT INTO results VALUES(?, '', NULL)", unit);
    }
  };
  file_->for_each(convert, "SELECT * FROM old_results");
  file_->run_script("PRAGMA secure_delete = ON; DROP TABLE old_results");
}

std::optional<Provenance> ResultStore::find(const std::string& unit) {
  return exists() ? file().one(provenance_in, "SELECT * FROM results WHERE unit = ?", unit) : std::nullopt;
}

std::string ResultStore::read(const std::string& unit, std::string_view output) {
  const auto refuse = [&](std::string_view cause) {
    throw DamageError{path_, fmt::format("{} of the unit {} is {}", visible(output), visible(unit), cause)};
  };
  std::string bytes;
  const auto append_part = [&](const SqliteFile::Row& row) {
    const std::size_t before = bytes.size();
    uLongf size = std::min<std::size_t>(row.getColumn("size").getInt64(), kPartBytes);
    bytes.resize(before + size);
    const SQLite::Column packed = row.getColumn("bytes");
    const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data() + before), &size,
                                  static_cast<const Bytef*>(packed.getBlob()), packed.getBytes());
    if (status != Z_OK || before + size != bytes.size()) refuse("damaged");
  };
  if (exists()) {
    file().for_each(append_part, "SELECT size, bytes FROM outputs WHERE unit = ? AND name = ? ORDER BY part", unit,
                    std::string{output});
  }
  if (bytes.empty()) refuse("missing");
  return bytes;
}

// Compressing takes seconds, so it comes before the lock.
void ResultStore::add(const std::string& unit, const Outputs& outputs, const Provenance& provenance) {
  constexpr std::size_t kLongestText = 1 << 20;  // that is worth a high level
  std::vector<std::tuple<std::string, std::int64_t, std::int64_t, std::string>> parts;
  for (const auto& [name, bytes] : outputs) {
    const int level = bytes.size() <= kLongestText ? 6 : name.ends_with(".json") ? 1 : kHuffmanOnly;
    for (std::int64_t part = 0; part * kPartBytes < bytes.size(); ++part) {
      const std::string_view plain = std::string_view{bytes}.substr(part * kPartBytes, kPartBytes);
      parts.emplace_back(name, part, plain.size(), all_bytes_of([&](const ByteSink& sink) {
                           deflate_into(sink, plain, level, DeflateWrapper::kZlib);
                         }));
    }
  }
  file().transact([&] {
    if (find(unit)) return;
    set_provenance(unit, provenance);
    for (const auto& [name, part, size, packed] : parts)
      file().run_with_bytes("INSERT INTO outputs VALUES(?, ?, ?, ?, ?)", packed, unit, name, part, size);
  });
}

void ResultStore::set_provenance(const std::string& unit, const Provenance& provenance) {
  file().put("results", unit, Json(provenance).dump());
}

bool ResultStore::has(const std::string& unit, std::string_view output) {
  return exists() &&
         file().number("SELECT count(*) FROM outputs WHERE unit = ? AND name = ?", unit, std::string{output}) > 0;
}

void ResultStore::drop(const std::string& unit, std::string_view output) {
  file().run("DELETE FROM outputs WHERE unit = ? AND name = ?", unit, std::string{output});
}

void ResultStore::erase(const std::string& unit) {
  file().transact([&] {
    for (const char* table : {"results", "outputs"})
      file().run(fmt::format("DELETE FROM {} WHERE unit = ?", table), unit);
  });
}

std::vector<std::string> ResultStore::units() {
  if (!exists()) return {};
  return file().all(SqliteFile::text_in, "SELECT unit FROM results UNION SELECT unit FROM outputs");
}

void ResultStore::require_whole(const std::string& unit) {
  file().hold_still([&] {
    const bool is_listed = find(unit).has_value();
    for (const std::string& output :
         file().all(SqliteFile::text_in, "SELECT DISTINCT name FROM outputs WHERE unit = ?", unit)) {
      if (!is_listed) throw DamageError{path_, fmt::format("the provenance of the unit {} is missing", visible(unit))};
      std::ignore = read(unit, output);
    }
  });
}

void ResultStore::add_whole_results_of(ResultStore& other) {
  const auto copy_part = [&](const SqliteFile::Row& row) {
    const SQLite::Column bytes = row.getColumn("bytes");
    file().run_with_bytes("INSERT INTO outputs VALUES(?, ?, ?, ?, ?)",
                          {static_cast<const char*>(bytes.getBlob()), static_cast<std::size_t>(bytes.getBytes())},
                          row.getColumn("unit").getString(), row.getColumn("name").getString(),
                          row.getColumn("part").getInt64(), row.getColumn("size").getInt64());
  };
  file().transact([&] {
    for (const std::string& unit : other.units()) {
      if (find(unit)) continue;
      try {
        other.require_whole(unit);
      } catch (const DamageError&) {
        continue;
      }
      set_provenance(unit, other.find(unit).value());
      other.file().for_each(copy_part, "SELECT * FROM outputs WHERE unit = ?", unit);
    }
  });
}

}  // namespace burro::server
