#include "server/sqlite_file.h"

#include <SQLiteCpp/Backup.h>
#include <fmt/ranges.h>
#include <sqlite3.h>
#include <unistd.h>
#include <zlib.h>

#include <span>

#include "support/files.h"
#include "support/scope_exit.h"
#include "support/text.h"

namespace burro::server {
namespace {

// A value counts as its text and a zero byte.
uLong crc_with(uLong crc, const unsigned char* text, int size) {
  constexpr Bytef kZero = 0;
  return crc32(size > 0 ? crc32(crc, text, size) : crc, &kZero, 1);
}

void checksum_function(sqlite3_context* context, int count, sqlite3_value** values) {
  uLong crc = 0;
  for (sqlite3_value* value : std::span{values, static_cast<std::size_t>(count)}) {
    const unsigned char* text = sqlite3_value_text(value);
    crc = crc_with(crc, text, sqlite3_value_bytes(value));
  }
  sqlite3_result_int64(context, static_cast<std::int64_t>(crc));
}

bool may_write(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0 || errno == ENOENT; }

// A reader needs the two files that share_with_readers() keeps. Without them nobody is writing, as in an archive.
std::string address_for_reading(const std::filesystem::path& path) {
  const std::string name = std::filesystem::absolute(path).string();
  std::string address = "file:";
  for (const unsigned char letter : name) address += fmt::format("%{:02x}", letter);
  return address + (file_exists(name + "-wal") ? "" : "?immutable=1");
}

}  // namespace

SqliteFile::SqliteFile(const std::filesystem::path& path, std::int64_t known_version)
    : path_{path}, is_read_only_{!may_write(path) || !may_write(std::filesystem::absolute(path).parent_path())} {
  if (is_read_only_) {
    open(address_for_reading(path), SQLite::OPEN_READONLY | SQLite::OPEN_URI);
  } else {
    open(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  }
  if (version() > known_version) {
    throw InputError{fmt::format("{} has format {}, and this version of Burro reads format {}. Upgrade Burro",
                                 path.string(), version(), known_version)};
  }
  if (is_read_only_ && version() < known_version) {
    SQLite::Database original = std::move(*database_);
    open("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    guarded([&] { SQLite::Backup{*database_, original}.executeStep(); });
  }
  run_script("PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST");
  // A row of a few KiB would leave much of a smaller page empty.
  if (version() == 0) run("PRAGMA page_size = 16384");
}

void SqliteFile::open(const std::string& name, int flags) {
  constexpr int kPatienceMs = 600'000;  // adding a large sweep holds the lock for long
  try {
    database_.emplace(name, flags, kPatienceMs);
  } catch (const SQLite::Exception& error) {
    throw DiskError{"open", path_, why_not_writable(path_.parent_path()).value_or(error.what())};
  }
  database_->createFunction("checksum", -1, true, nullptr, checksum_function);
}

void SqliteFile::share_with_readers() {
  if (is_read_only_) return;
  int keeps_log = 1;
  sqlite3_file_control(database_->getHandle(), nullptr, SQLITE_FCNTL_PERSIST_WAL, &keeps_log);
  run_script("PRAGMA journal_size_limit = 4194304; PRAGMA journal_mode = WAL");
}

void SqliteFile::upgrade_to(std::int64_t next_version, const std::function<void()>& change) {
  if (version() >= next_version) return;
  transact([&] {
    if (version() >= next_version) return;
    change();
    run(fmt::format("PRAGMA user_version = {}", next_version));
  });
  if (is_read_only_) run("PRAGMA query_only = 1");  // or changes to the private copy would seem to succeed
}

void SqliteFile::run_script(const std::string& statements) {
  guarded([&] { database_->exec(statements); });
}

void SqliteFile::transact(const std::function<void()>& change) {
  if (is_in_transaction_) return change();
  guarded([&] {
    SQLite::Transaction transaction{*database_, SQLite::TransactionBehavior::IMMEDIATE};
    is_in_transaction_ = true;
    const ScopeExit leave{[this] { is_in_transaction_ = false; }};
    guarded(change);  // before the rollback can hide the cause
    transaction.commit();
  });
}

void SqliteFile::hold_still(const std::function<void()>& look) {
  if (is_in_transaction_) return look();
  guarded([&] {
    const SQLite::Transaction transaction{*database_, SQLite::TransactionBehavior::DEFERRED};
    look();
  });
}

std::string SqliteFile::statement_to_put(std::string_view table, std::size_t values) {
  std::vector<std::string> places;
  while (places.size() < values) places.push_back(fmt::format("?{}", places.size() + 1));
  return fmt::format("REPLACE INTO {0} VALUES({1}, checksum({1}))", table, fmt::join(places, ", "));
}

void SqliteFile::copy_to(const std::filesystem::path& path) {
  try {
    run("VACUUM INTO ?", path.string());
    // SQLite does not sync such a copy, but a commit to it does.
    SQLite::Database copy{path.string(), SQLite::OPEN_READWRITE};
    copy.exec(fmt::format("PRAGMA user_version = {}", version()));
  } catch (const DiskError& error) {
    throw DiskError{"copy " + path_.string() + " to", path, error.cause()};
  }
}

std::string SqliteFile::checksum_of(const std::string& table) {
  const std::vector columns = all(text_in, "SELECT name FROM pragma_table_info(?) WHERE name <> 'checksum'", table);
  return fmt::format("checksum({})", fmt::join(columns, ", "));
}

// A row is named by its first two values, which hold its key.
void SqliteFile::require_whole(const Row& row) const {
  const int last = row.getColumnCount() - 1;
  if (std::string_view{row.getColumnName(last)} != "checksum") return;
  uLong crc = 0;
  for (int i = 0; i < last; ++i) {
    const SQLite::Column value = row.getColumn(i);
    const char* text = value.getText();
    crc = crc_with(crc, reinterpret_cast<const unsigned char*>(text), value.getBytes());
  }
  if (static_cast<std::int64_t>(crc) == row.getColumn(last).getInt64()) return;
  const auto value = [&](int i) {
    return fmt::format("{} {}", row.getColumnName(i), excerpt(row.getColumn(i).getText()));
  };
  throw DamageError{path_, fmt::format("the row with {} and {} is damaged", value(0), value(1))};
}

void SqliteFile::require_sound_structure() {
  const std::string finding = one(text_in, "PRAGMA integrity_check(1)").value();
  if (finding != "ok") throw DamageError{path_, fmt::format("it is damaged ({})", visible(finding))};
}

void SqliteFile::for_each_damage(const std::function<void(const DamageError&)>& visit) try {
  require_sound_structure();
  for (const std::string& table : all(text_in, R"(
SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'checksum')")) {
    guarded([&] {
      SQLite::Statement row{*database_, fmt::format("SELECT * FROM {}", table)};
      while (row.executeStep()) {
        try {
          require_whole(row);
        } catch (const DamageError& error) {
          visit(DamageError{path_, fmt::format("in the table {}, {}", table, error.cause())});
        }
      }
    });
  }
} catch (const DamageError& error) {
  visit(error);
}

// SQLite's own message names no file, and calls most of the system's errors "disk I/O error". Our statements are right,
// so one that it cannot compile shows damage to the tables' description.
void SqliteFile::guarded(const std::function<void()>& action) try { action(); } catch (const SQLite::Exception& error) {
  const int code = error.getErrorCode() & 0xFF;
  const int system_code = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database_->getHandle());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
    throw DamageError{path_, fmt::format("it is damaged ({})", error.what())};
  if (code == SQLITE_READONLY) throw DiskError{"write", path_, "it is read-only"};
  if (code != SQLITE_FULL && code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
    throw DiskError{"use", path_, error.what()};
  if (system_code != 0) throw DiskError{"use", path_, std::error_code{system_code, std::generic_category()}};
  // After a failed commit SQLite has lost the system's error, so a trial write looks for the cause.
  throw DiskError{"use", path_, why_not_writable(path_.parent_path()).value_or(error.what())};
}

}  // namespace burro::server
