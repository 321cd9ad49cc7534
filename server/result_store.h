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
  std::int64_t audited = 0;  // segments
  std::string result;        // the digest of result.json, as it was handed in
};

// The file is made when the first result is added. Trouble with it throws a DiskError.
class ResultStore {
 public:
  static constexpr int kVersion = 2;

  explicit ResultStore(std::filesystem::path path);
  ~ResultStore();

  [[nodiscard]] std::optional<Provenance> find(const std::string& unit);
  // Throws a DamageError if that output is lost or damaged.
  [[nodiscard]] std::string read(const std::string& unit, std::string_view output);
  // Does nothing if the unit has a result.
  void add(const std::string& unit, const Outputs& outputs, const Provenance& provenance);
  void set_provenance(const std::string& unit, const Provenance& provenance);
  void erase(const std::string& unit);
  [[nodiscard]] bool has(const std::string& unit, std::string_view output);
  // Deletes one output that nothing needs any more. The result stays.
  void drop(const std::string& unit, std::string_view output);

  [[nodiscard]] std::vector<std::string> units();
  // Reads all that is kept of a unit, and throws a DamageError unless it is whole.
  void require_whole(const std::string& unit);
  // Adds each whole result of the other store that this one lacks.
  void add_whole_results_of(ResultStore& other);

  [[nodiscard]] bool exists() const;
  SqliteFile& file();

 private:
  void add_checksums_to_version_1();

  std::filesystem::path path_;
  std::unique_ptr<SqliteFile> file_;
};

}  // namespace burro::server
