// Reads a BOINC project's MariaDB, which is the truth about jobs. Jobs are made and cancelled by BOINC's own programs.
// BOINC calls a job a workunit, and each copy of one a result.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "server/boinc/job_name.h"

struct st_mysql;

namespace burro::server {

using Paths = std::vector<std::filesystem::path>;

// A job that the assimilator has not yet dealt with. Times are in seconds since 1970.
struct OpenJob {
  std::int64_t id = 0;
  JobName name;
  std::string app;
  std::int64_t created = 0;
  bool is_cancelled = false;
  bool is_decided = false;  // it has a valid result, or has failed
  bool awaits_validator = false;
  bool has_unsent_copy = false;    // or its copies are yet to be made
  bool is_untouched = false;       // no copy of it has been sent
  bool has_returned_copy = false;  // which may still earn credit
  bool is_overlooked = false;      // all its copies are back, and none of BOINC's daemons will look at it again
  std::int64_t last_sent = 0;      // of the copies that volunteers have now, or 0
  std::int64_t holder = 0;         // a user who has one of those
};

// By campaign, and in the order of their making.
using OpenJobs = std::map<std::string, std::vector<OpenJob>>;

// A copy that came back without an error.
struct ReturnedCopy {
  Contribution contribution;
  Paths uploads;
  bool is_valid = false;
  bool is_new = false;              // the validator has not judged it before
  std::int64_t valid_in_a_row = 0;  // of its host's results, with this version of the app
};

struct ReturnedJob {
  std::int64_t quorum = 0;
  bool has_valid_result = false;
  std::vector<ReturnedCopy> copies;    // that have not been found invalid
  std::vector<ReturnedCopy> outvoted;  // they passed our checks, and differ from the valid result
};

// One connection. Trouble with it throws a MachineError.
class BoincDatabase {
 public:
  // Returns nothing unless the folder is a BOINC project that names a database.
  static std::optional<BoincDatabase> of(const std::filesystem::path& root);

  OpenJobs open_jobs();
  // A job that BOINC does not know has no copies.
  ReturnedJob returned_job(const JobName& name);
  void validate_again(const OpenJob& job);
  std::set<std::string> names_in_use(const std::vector<std::string>& job_names);
  // The jobs among these ids that belong to others, or that BOINC has not finished with.
  std::set<std::int64_t> ids_to_spare(const std::string& campaign, std::int64_t first, std::int64_t last);
  // Returns the one whose id is `word`, or else all of that name.
  std::vector<Volunteer> users_called(const std::string& word);
  // Those that have a version.
  std::set<std::string> published_apps();

  using Row = std::vector<std::string>;  // a null is ""
  // A statement that changes the database gives no rows.
  std::vector<Row> query(const std::string& text);
  // The first field of the first row. No row, or a null, gives 0.
  std::int64_t number(const std::string& text);
  [[nodiscard]] std::string quoted(const std::string& text) const;

 private:
  BoincDatabase() = default;

  std::filesystem::path upload_path(const std::string& name);

  std::shared_ptr<st_mysql> connection_;
  std::filesystem::path upload_folder_;
  unsigned fanout_ = 0;
};

}  // namespace burro::server
