// One connection to an SQLite file, for use by one thread at a time. Trouble with the file throws a DiskError.
//
// SQLite notices only damage to its own structure. So a table may end with a column `checksum`, the CRC-32 of the row's
// other values. put() writes it, and each query that ends with that column checks it.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "support/errors.h"

namespace burro::server {

// Something that we stored is damaged or lost.
struct DamageError : DiskError {
  // Reads: "cannot use campaigns.sqlite: the row with campaign "1" and number "7" is damaged"
  DamageError(const std::filesystem::path& path, const std::string& finding) : DiskError{"use", path, finding} {}
};

class SqliteFile {
 public:
  using Row = SQLite::Statement;

  // Creates the file if it is missing. Throws an InputError if its format is newer than `known_version`. A file that
  // may not be written is opened for reading; if it is of an earlier format, a private copy is, which can be upgraded.
  SqliteFile(const std::filesystem::path& path, std::int64_t known_version);

  // Lets others read while one writes.
  void share_with_readers();

  // It is 0 for a new file.
  [[nodiscard]] std::int64_t version() { return number("PRAGMA user_version"); }
  // Calls `change` and sets the version, in one transaction, unless another process has just done so.
  void upgrade_to(std::int64_t next_version, const std::function<void()>& change);
  // Runs several statements.
  void run_script(const std::string& statements);

  // All of `change` happens or none, and no other writer comes between its reads and writes. Calls may be nested.
  void transact(const std::function<void()>& change);
  // All reads in `look` see the file as it was at one moment. Writers are not held up.
  void hold_still(const std::function<void()>& look);

  template <typename... Values>
  void for_each(const std::function<void(const Row&)>& visit, const std::string& text, const Values&... values) {
    guarded([&] {
      SQLite::Statement statement{*database_, text};
      SQLite::bind(statement, values...);
      while (statement.executeStep()) {
        require_whole(statement);
        visit(statement);
      }
    });
  }

  template <typename... Values>
  void run(const std::string& text, const Values&... values) {
    for_each([](const Row& /*row*/) {}, text, values...);
  }

  // Adds or replaces a row, with its checksum.
  template <typename... Values>
  void put(std::string_view table, const Values&... values) {
    run(statement_to_put(table, sizeof...(values)), values...);
  }

  template <typename Result, typename... Values>
  std::vector<Result> all(Result (*read)(const Row&), const std::string& text, const Values&... values) {
    std::vector<Result> results;
    for_each([&](const Row& row) { results.push_back(read(row)); }, text, values...);
    return results;
  }

  template <typename Result, typename... Values>
  std::optional<Result> one(Result (*read)(const Row&), const std::string& text, const Values&... values) {
    std::vector<Result> results = all(read, text, values...);
    return results.empty() ? std::nullopt : std::optional{std::move(results.front())};
  }

  // No row, or a null, gives 0.
  template <typename... Values>
  std::int64_t number(const std::string& text, const Values&... values) {
    return one(number_in, text, values...).value_or(0);
  }

  // The same as run(), with `bytes` bound after the values.
  template <typename... Values>
  void run_with_bytes(const std::string& text, std::string_view bytes, const Values&... values) {
    guarded([&] {
      SQLite::Statement statement{*database_, text};
      SQLite::bind(statement, values...);
      statement.bindNoCopy(sizeof...(values) + 1, bytes.data(), static_cast<int>(bytes.size()));
      statement.exec();
    });
  }

  // Writes a consistent copy, while others go on reading and writing. The file must not exist.
  void copy_to(const std::filesystem::path& path);

  // The SQL for what the column `checksum` of a table should hold.
  [[nodiscard]] std::string checksum_of(const std::string& table);
  // Reads every page, and compares the indexes with the tables.
  void require_sound_structure();
  // Checks the structure, and then every row that has a checksum.
  void for_each_damage(const std::function<void(const DamageError&)>& visit);

  static std::int64_t number_in(const Row& row) { return row.getColumn(0).getInt64(); }
  static std::string text_in(const Row& row) { return row.getColumn(0).getString(); }

 private:
  static std::string statement_to_put(std::string_view table, std::size_t values);
  void open(const std::string& name, int flags);
  void require_whole(const Row& row) const;
  void guarded(const std::function<void()>& action);

  std::filesystem::path path_;
  std::optional<SQLite::Database> database_;
  bool is_read_only_ = false;
  bool is_in_transaction_ = false;
};

}  // namespace burro::server
