#include "server/sqlite_file.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/scope_exit.h"

namespace burro::server {

SqliteFile::SqliteFile(const std::filesystem::path& path, std::int64_t known_version) {
  constexpr int kPatienceMs = 600'000;  // adding a large sweep holds the lock for long
  try {
    database_.emplace(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kPatienceMs);
  } catch (const SQLite::Exception& error) {
    throw DiskError{"open", path, why_not_writable(path.parent_path()).value_or(error.what())};
  }
  run("PRAGMA synchronous = FULL");
  if (version() > known_version) {
    throw InputError{fmt::format("{} has format {}, and this version of Burro reads format {}. Upgrade Burro",
                                 path.string(), version(), known_version)};
  }
  // A row of a few KiB would leave much of a smaller page empty.
  if (version() == 0) run("PRAGMA page_size = 16384");
}

void SqliteFile::upgrade_to(std::int64_t next_version, const std::string& statements) {
  if (version() >= next_version) return;
  transact([&] {
    if (version() < next_version)
      database_->exec(fmt::format("{} PRAGMA user_version = {};", statements, next_version));
  });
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

void SqliteFile::copy_to(const std::filesystem::path& path) {
  try {
    run("VACUUM INTO ?", path.string());
    // SQLite does not sync such a copy, but a commit to it does.
    SQLite::Database copy{path.string(), SQLite::OPEN_READWRITE};
    copy.exec(fmt::format("PRAGMA user_version = {}", version()));
  } catch (const DiskError& error) {
    throw DiskError{"copy " + database_->getFilename() + " to", path, error.cause()};
  }
}

void SqliteFile::require_undamaged() {
  const std::string finding = one(text_in, "PRAGMA quick_check(1)").value();
  if (finding != "ok") throw DiskError{"use", database_->getFilename(), "it is damaged"};
}

// SQLite's own message names no file, and calls most of the system's errors "disk I/O error".
void SqliteFile::guarded(const std::function<void()>& action) try { action(); } catch (const SQLite::Exception& error) {
  const int code = error.getErrorCode() & 0xFF;
  const int system_code = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database_->getHandle());
  const std::filesystem::path path = database_->getFilename();
  if (code != SQLITE_FULL && code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
    throw DiskError{"use", path, error.what()};
  if (system_code != 0) throw DiskError{"use", path, std::error_code{system_code, std::generic_category()}};
  // After a failed commit SQLite has lost the system's error, so a trial write looks for the cause.
  throw DiskError{"use", path, why_not_writable(path.parent_path()).value_or(error.what())};
}

}  // namespace burro::server
