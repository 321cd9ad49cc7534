// A campaign's results, compressed in one SQLite file, under their units' digests. The store depends on nothing in the
// ledger, so a ledger from an old backup can catch up with it.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "server/volunteers.h"

namespace burro::server {

// A result and the files that go with it, unzipped, by their names.
using Outputs = std::map<std::string, std::string>;

struct Provenance {
  std::vector<Contribution> contributions;
  std::int64_t finished = 0;  // in seconds since 1970, or 0 if that is not known
  bool needs_audit = false;
};

// The file is made when the first result is added. Trouble with it throws a DiskError.
class ResultStore {
 public:
  static constexpr int kVersion = 1;

  explicit ResultStore(std::filesystem::path path);
  ~ResultStore();

  [[nodiscard]] std::optional<Provenance> find(const std::string& unit);
  // Throws an InputError if that output is missing or damaged.
  [[nodiscard]] std::string read(const std::string& unit, std::string_view output);
  // Does nothing if the unit has a result.
  void add(const std::string& unit, const Outputs& outputs, const Provenance& provenance);
  void erase(const std::string& unit);
  [[nodiscard]] bool has(const std::string& unit, std::string_view output);
  // Deletes one output that nothing needs any more. The result stays.
  void drop(const std::string& unit, std::string_view output);
  // Adds the results of another store's file that this one lacks.
  void add_all_from(const std::filesystem::path& other);

  [[nodiscard]] bool exists() const;
  SqliteFile& file();

 private:
  std::filesystem::path path_;
  std::unique_ptr<SqliteFile> file_;
};

}  // namespace burro::server
