// One connection to an SQLite file, for use by one thread at a time. Trouble with the file throws a DiskError.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

namespace burro::server {

class SqliteFile {
 public:
  using Row = SQLite::Statement;

  // Creates the file if it is missing. Throws an InputError if its format is newer than `known_version`.
  SqliteFile(const std::filesystem::path& path, std::int64_t known_version);

  // Lets others read while one writes. Such a file can be opened only where it may be written, so a backup is not one.
  void share_with_readers() { run("PRAGMA journal_mode = WAL"); }

  // It is 0 for a new file.
  [[nodiscard]] std::int64_t version() { return number("PRAGMA user_version"); }
  // Runs statements that change the tables, and sets the version, unless another process has just done so.
  void upgrade_to(std::int64_t next_version, const std::string& statements);

  // All of `change` happens or none, and no other writer comes between its reads and writes. Calls may be nested.
  void transact(const std::function<void()>& change);

  template <typename... Values>
  void for_each(const std::function<void(const Row&)>& visit, const std::string& text, const Values&... values) {
    guarded([&] {
      SQLite::Statement statement{*database_, text};
      SQLite::bind(statement, values...);
      while (statement.executeStep()) visit(statement);
    });
  }

  template <typename... Values>
  void run(const std::string& text, const Values&... values) {
    for_each([](const Row& /*row*/) {}, text, values...);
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
  // Reads every page.
  void require_undamaged();

  static std::int64_t number_in(const Row& row) { return row.getColumn(0).getInt64(); }
  static std::string text_in(const Row& row) { return row.getColumn(0).getString(); }

 private:
  void guarded(const std::function<void()>& action);

  std::optional<SQLite::Database> database_;
  bool is_in_transaction_ = false;
};

}  // namespace burro::server
