// Notes the files that are offered for download before BOINC has their jobs. BOINC deletes only the files of jobs, so a
// crash in between would leave them for good, and a leg's state is large.
#pragma once

#include "server/boinc/database.h"
#include "server/boinc/sticky_files.h"
#include "support/files.h"

namespace burro::server {

class StagingRecord {
 public:
  explicit StagingRecord(const std::filesystem::path& outbox) : folder_{outbox / "staged"} {}

  void add(const std::string& job, const std::string& file) const {
    create_folder(folder_);
    write_file(folder_ / job, file);
  }
  void confirm(const std::string& job) const { remove_file(folder_ / job); }

  // A tool that the crashed feed had started may still be making the job, so each note waits a while.
  void withdraw_orphans(const Project& project, BoincDatabase& database) const {
    if (!file_exists(folder_)) return;
    for (const std::filesystem::path& note : std::filesystem::directory_iterator{folder_}) {
      if (std::filesystem::file_time_type::clock::now() - last_write_time(note) < std::chrono::minutes{10}) continue;
      const bool is_whole = !note.has_extension();
      if (is_whole && database.names_in_use({note.filename().string()}).empty())
        withdraw_download(project, read_file(note, 1 << 10));
      remove_file(note);
    }
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace burro::server
