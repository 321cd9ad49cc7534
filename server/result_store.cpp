#include "server/result_store.h"

#include <fmt/core.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "server/sqlite_file.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/gzip.h"
#include "workunits/json.h"

namespace burro::server {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Contribution, user, user_name, host, sent, received)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, contributions, finished, needs_audit)

namespace {

constexpr const char* kStoreTables = R"(
CREATE TABLE results(unit TEXT PRIMARY KEY, provenance TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE outputs(
  unit TEXT NOT NULL, name TEXT NOT NULL, part INTEGER NOT NULL, size INTEGER NOT NULL, bytes BLOB NOT NULL,
  PRIMARY KEY(unit, name, part));
)";

constexpr std::size_t kPartBytes = 64 << 20;  // SQLite's limit on a value is below ours on a model

}  // namespace

ResultStore::ResultStore(std::filesystem::path path) : path_{std::move(path)} {}
ResultStore::~ResultStore() = default;

bool ResultStore::exists() const { return file_ || file_exists(path_); }

SqliteFile& ResultStore::file() {
  if (!file_) {
    create_folder(path_.parent_path());
    auto opened = std::make_unique<SqliteFile>(path_, kVersion);
    opened->share_with_readers();
    opened->upgrade_to(kVersion, kStoreTables);
    file_ = std::move(opened);
  }
  return *file_;
}

std::optional<Provenance> ResultStore::find(const std::string& unit) {
  if (!exists()) return std::nullopt;
  const std::optional text = file().one(SqliteFile::text_in, "SELECT provenance FROM results WHERE unit = ?", unit);
  return text ? std::optional{parse_stored_json(*text).get<Provenance>()} : std::nullopt;
}

std::string ResultStore::read(const std::string& unit, std::string_view output) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError{fmt::format("{}: {} of the unit {} is {}", path_.string(), output, unit, cause)};
  };
  std::string bytes;
  const auto append_part = [&](const SqliteFile::Row& row) {
    uLongf size = std::min<std::size_t>(row.getColumn("size").getInt64(), kPartBytes);
    bytes.resize(bytes.size() + size);
    const SQLite::Column packed = row.getColumn("bytes");
    if (uncompress(reinterpret_cast<Bytef*>(bytes.data() + bytes.size() - size), &size,
                   static_cast<const Bytef*>(packed.getBlob()), packed.getBytes()) != Z_OK) {
      refuse("damaged");
    }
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
    file().run("INSERT INTO results VALUES(?, ?)", unit, Json(provenance).dump());
    for (const auto& [name, part, size, packed] : parts)
      file().run_with_bytes("INSERT INTO outputs VALUES(?, ?, ?, ?, ?)", packed, unit, name, part, size);
  });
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

void ResultStore::add_all_from(const std::filesystem::path& other) {
  file().run("ATTACH ? AS other", other.string());
  file().transact([&] {
    file().run("INSERT INTO outputs SELECT * FROM other.outputs WHERE unit NOT IN (SELECT unit FROM main.results)");
    file().run("INSERT OR IGNORE INTO results SELECT * FROM other.results");
  });
  file().run("DETACH other");
}

}  // namespace burro::server
