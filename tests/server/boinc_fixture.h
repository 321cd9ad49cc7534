// The fixture of tests that need BOINC's database. It is a real MariaDB, on a socket of its own, with the columns that
// Burro reads. The test plays the scheduler and the validator; tests/scenarios/ runs against the real ones.
#pragma once

#include "tests/server/project_fixture.h"

namespace burro::test {

class BoincTest : public ProjectTest {
 protected:
  struct Job {
    std::string name;
    int priority = 0;
    Words files;  // staged, the unit first

    [[nodiscard]] std::int64_t unit() const;
  };

  static constexpr const char* kOneCopy = ", 'copies': 1, 'audit_segments': 4";
  static constexpr int kUndecided = 3;

  BoincTest();

  void start_database();
  void stop_database();
  // Gives the fields of all rows.
  Words sql(const std::string& statements) const;
  void publish(const std::string& app) const;

  // It has the name "range", and units of 1,000 starts.
  void add_range(int units, const std::string& more = "") const;
  void expect_answer_of_one_run(int units) const;
  [[nodiscard]] Json units() const { return status("range").at("units"); }

  // Gives the jobs that this call made.
  std::vector<Job> feed(int jobs) const;
  [[nodiscard]] std::vector<Job> all_jobs() const;
  [[nodiscard]] std::string app_of(const Job& job) const;
  // Gives each of the job's unsent copies to some volunteer, so many seconds ago.
  void send(const Job& job, int seconds_ago = 0) const;
  // Runs a job as that user, whose host has the same id, and reports it. Gives the paths of the gzipped uploads.
  Words hand_in(const Job& job, int user = 1) const;
  // Changes a total in one segment and in the sum, as a guess would.
  void forge_totals(const Words& uploads) const;
  Words forge(const Job& job, int user) const;
  void prove_host(int host, int valid_in_a_row = 500) const;
  Outcome audit() const;
  // The validator finds all returned copies valid, for a credit of 10 each, and the assimilator is called with these
  // uploads.
  void assimilate(const Job& job, const Words& uploads) const;
  void finish(const Job& job, int user = 1) const { assimilate(job, hand_in(job, user)); }
  void fail(const Job& job, int error_mask) const;

  // One of the daemons' scripts, as BOINC calls it.
  [[nodiscard]] Command script(const std::string& name, const Words& first, const Words& second = {}) const;
  [[nodiscard]] Outcome validate(const Words& uploads) const { return run_to_end(script("validate", uploads)); }

  void keep_campaigns() const;
  void put_kept_campaigns_back() const;

 private:
  TemporaryFolder database_folder_;
  std::optional<ChildProcess> database_;
};

}  // namespace burro::test
