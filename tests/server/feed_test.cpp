// `feed`, and the health that `status` reads from BOINC's database.
#include <fcntl.h>

#include "server/ledger.h"
#include "server/sqlite_file.h"
#include "support/gzip.h"
#include "tests/server/boinc_fixture.h"

namespace burro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Feed : public BoincTest {
 protected:
  [[nodiscard]] static std::vector<std::int64_t> units_of(const std::vector<Job>& jobs) {
    std::vector<std::int64_t> numbers;
    for (const Job& job : jobs) numbers.push_back(job.unit());
    return numbers;
  }

  [[nodiscard]] std::string warnings() const {
    return Json::parse(project({"status", "--json"})).at("warnings").dump();
  }

  // Every daemon's lock, as bin/start leaves them, held by this process.
  void pretend_daemons_run_but(const std::string& dead) const {
    const std::string pids = "pid_" + trimmed(run_to_end({{"sh", "-c", "uname -n | cut -d. -f1"}}).out) + "/";
    Words names = values_in("config.xml", "//daemon/output");
    names.emplace_back("feeder");
    for (const std::string& name : names) {
      if (name == dead || folder_.has(pids + name + ".lock")) continue;
      folder_.write(pids + name + ".lock", "");
      ASSERT_EQ(lockf(open((folder_ / (pids + name + ".lock")).c_str(), O_WRONLY | O_CLOEXEC), F_TLOCK, 0), 0);
    }
  }
};

TEST_F(Feed, KeepsATargetOfUnsentJobsHoweverManyAreOut) {
  add_range(9);
  const std::vector<Job> jobs = feed(2);
  ASSERT_THAT(units_of(jobs), ElementsAre(1, 2));
  EXPECT_THAT(folder_.read("input_template"), Not(HasSubstr("@")));
  EXPECT_THAT(values_in("input_template", "//min_quorum"), ElementsAre("2"));
  EXPECT_THAT(feed(2), IsEmpty());
  for (const Job& job : jobs) send(job);
  EXPECT_THAT(units_of(feed(2)), ElementsAre(3, 4));
  project({"pause", "range"});
  EXPECT_THAT(feed(9), IsEmpty());
}

TEST_F(Feed, GivesEachCampaignUnsentJobsByItsPriority) {
  add_range(99);
  write_campaign("urgent.json", "'kind': 'range', 'start': 1, 'count': 9, 'unit_count': 1, 'priority': 4");
  project({"add", "urgent.json"});
  EXPECT_THAT(feed(8), SizeIs(2 + 8));
  EXPECT_EQ(units().at("issued"), 2);
  project({"pause", "urgent"});
  EXPECT_THAT(feed(8), SizeIs(6));
}

TEST_F(Feed, APauseCallsBackTheJobsThatNobodyHas) {
  add_range(9);
  const std::vector<Job> jobs = feed(3);
  send(jobs[1]);
  project({"pause", "range"});
  feed(3);
  EXPECT_THAT(sql("SELECT id FROM workunit WHERE error_mask = 16"), ElementsAre("1", "3"));
  EXPECT_THAT(sql("SELECT id FROM workunit WHERE assimilate_state = 2"), ElementsAre("1", "3"));
  fail(jobs[0], 16);
  EXPECT_EQ(units().at("issued"), 1);
  EXPECT_THAT(status("range").at("problems"), IsEmpty());
  project({"resume", "range"});
  EXPECT_THAT(units_of(feed(2)), ElementsAre(1, 3));
}

TEST_F(Feed, SetChangesThePolicyOfUnsentJobsTooAndStatusShowsIt) {
  add_range(9);
  const std::vector<Job> jobs = feed(3);
  send(jobs[0]);
  std::filesystem::remove(folder_ / "range.json");
  EXPECT_THAT(project({"set", "range", "--copies", "3", "--deadline-days", "0.1", "--run-on", "CPU"}),
              testing::ContainsRegex("Settings +priority 1, deadline 2 h 24 min, copies 3, run on cpu"));
  EXPECT_EQ(status("range").at("settings").at("deadline_days"), 0.1);
  const std::vector<Job> again = feed(2);
  ASSERT_THAT(units_of(again), ElementsAre(2, 3));
  EXPECT_EQ(app_of(again[0]), "burro_collatz_cpu");
  EXPECT_THAT(values_in("input_template", "//min_quorum"), ElementsAre("3"));
  EXPECT_THAT(values_in("input_template", "//delay_bound"), ElementsAre("8640"));
  EXPECT_THAT(feed(2), IsEmpty());

  for (const auto& [option, value] : {std::pair{"--copies", "1"}, {"--priority", "high"}, {"--priority", "0"}})
    EXPECT_THAT(run_to_end(project_command({"set", "range", option, value})), exits(2, option + 2));
  EXPECT_EQ(status("range").at("settings").at("copies"), 3);
}

TEST_F(Feed, AJobClaimsOnlyTheHostMemoryThatItsDevicesUse) {
  const auto mebibytes_claimed = [&](const std::string& name, const std::string& keys) {
    write_campaign(name + ".json", keys);
    project({"add", name + ".json"});
    feed(1);
    return std::stoll(values_in("input_template", "//rsc_memory_bound").at(0)) >> 20;
  };
  const std::string search = "'kind': 'range', 'start': 1, 'count': 1e9, 'unit_count': 1e9, 'run_on': ";
  EXPECT_THAT(mebibytes_claimed("small", search + "'cpu'"), testing::AllOf(testing::Gt(21), testing::Lt(64)));
  EXPECT_THAT(mebibytes_claimed("either", search + "'any'"), testing::AllOf(testing::Gt(252), testing::Lt(512)));

  // This net's buffers take over 1 GiB, which on a GPU are not the host's.
  std::string table = "a,label\n";
  for (int i = 0; i < 9200; ++i) table += fmt::format("{},{}\n", i % 7, i % 2);
  folder_.write("long.csv", table);
  const std::string sweep =
      "'kind': 'sweep', 'unit': {'net': '30000n-relu-2n', 'data': {'x': 'long.csv', 'label': 'label'}, 'epochs': 1, "
      "'batch': 8192}, 'run_on': ";
  for (const char* app : {"burro_train_gpu2", "burro_train_gpu4", "burro_train_gpu8"}) publish(app);
  EXPECT_GT(mebibytes_claimed("wide", sweep + "'cpu'"), 1024);
  EXPECT_LT(mebibytes_claimed("beside", sweep + "'gpu'"), 512);
}

TEST_F(Feed, AHigherPriorityShortensTheOthersQueuesAtOnce) {
  add_range(99);
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'seeds': 9");
  project({"add", "sweep.json"});
  feed(8);
  EXPECT_THAT(run_to_end(project_command({"set", "sweep", "--copies", "1"})), exits(2, "training needs two"));
  project({"set", "sweep", "--priority", "4"});
  feed(8);
  EXPECT_EQ(units().at("issued"), 2);
}

TEST_F(Feed, AFailedJobIsMadeAgainAheadOfOthersAndTheFrontierWaitsForIt) {
  add_range(3);
  const std::vector<Job> jobs = feed(2);
  finish(jobs[1]);
  EXPECT_EQ(status("range").at("frontier"), "1");
  for (int repeat = 0; repeat < 2; ++repeat) fail(jobs[0], 2);
  EXPECT_EQ(status("range").at("problems").at(0).at("failures"), 1);
  const std::vector<Job> later = feed(2);
  ASSERT_THAT(units_of(later), ElementsAre(1, 3));
  EXPECT_GT(later[0].priority, later[1].priority);
  for (const Job& job : {later[0], later[1], jobs[0], jobs[1]}) finish(job);
  expect_answer_of_one_run(3);
}

TEST_F(Feed, AUnitThatKeepsFailingIsGivenUpUntilResumed) {
  add_range(1);
  for (std::vector<Job> jobs; !(jobs = feed(1)).empty() && all_jobs().size() < 9;) fail(jobs[0], 4);
  EXPECT_THAT(all_jobs(), SizeIs(5));
  EXPECT_THAT(project({"status"}), testing::AllOf(HasSubstr("stuck"), HasSubstr("its copies never agreed")));
  EXPECT_THAT(warnings(), HasSubstr("has given up 1"));
  project({"resume", "range"});
  EXPECT_THAT(feed(1), SizeIs(1));
}

TEST_F(Feed, AJobIsLostOnlyWhenBoincNoLongerHasIt) {
  add_range(1, ", 'deadline_days': 0.001");
  feed(1);
  sql("UPDATE workunit SET create_time = 1");
  EXPECT_THAT(feed(1), IsEmpty());
  EXPECT_FALSE(folder_.has("cancels"));
  sql("DELETE FROM workunit");
  EXPECT_THAT(units_of(feed(1)), ElementsAre(1));
}

TEST_F(Feed, HurriesAnOverdueUnitEverMorePatientlyAndCancelsNothing) {
  add_range(5);
  const std::vector<Job> jobs = feed(5);
  send(jobs[0], 500);
  send(jobs[1], 300);
  EXPECT_THAT(feed(0), IsEmpty()) << "nothing tells yet how long a unit takes";
  for (int i = 2; i < 5; ++i) finish(jobs.at(i));         // in 100 s each
  sql("UPDATE result SET sent_time = UNIX_TIMESTAMP()");  // as when a host says that it lost its task

  for (const int age : {900, 1500}) {
    const std::vector<Job> hurried = feed(0);
    ASSERT_THAT(units_of(hurried), ElementsAre(1));
    EXPECT_EQ(hurried[0].priority, 1);
    EXPECT_THAT(feed(0), IsEmpty());
    send(hurried[0], age);
  }
  EXPECT_THAT(feed(0), IsEmpty());
  EXPECT_FALSE(folder_.has("cancels"));
  for (const Job& job : {all_jobs().back(), jobs[0], jobs[1]}) finish(job);
  expect_answer_of_one_run(5);
}

TEST_F(Feed, HasTheValidatorLookAgainAtOverlookedJobsOneAtATime) {
  add_range(2);
  for (const Job& job : feed(2)) hand_in(job);
  sql("UPDATE result SET server_state = 5, outcome = 1; UPDATE workunit SET need_validate = 0");
  const auto flags_after_feed = [&] {
    EXPECT_THAT(feed(0), IsEmpty());
    return sql("SELECT need_validate FROM workunit ORDER BY id");
  };
  EXPECT_THAT(flags_after_feed(), ElementsAre("0", "0")) << "the transitioner has yet to see them";
  sql("UPDATE workunit SET transition_time = UNIX_TIMESTAMP() + 86400");
  EXPECT_THAT(flags_after_feed(), ElementsAre("1", "0"));
  EXPECT_THAT(flags_after_feed(), ElementsAre("1", "1"));
}

TEST_F(Feed, ACancelOutlastsAnOutageAndTakesFewCallsAndSparesWhatMayEarnCredit) {
  add_range(99);
  const std::vector<Job> jobs = feed(6);
  sql("INSERT INTO workunit(name, appid) VALUES('stranger', 7)");
  feed(9);
  finish(jobs[1]);
  sql("UPDATE workunit SET file_delete_state = 2 WHERE id = 2");
  hand_in(jobs[3]);

  stop_database();
  EXPECT_THAT(project({"cancel", "range"}), HasSubstr("Warning: cannot reach BOINC's database"));
  EXPECT_THAT(run_to_end(script("feed", {})), exits(3, "cannot reach"));
  start_database();
  EXPECT_THAT(run_to_end(project_command({"remove", "range"})), exits(2, "BOINC still has jobs"));
  EXPECT_THAT(feed(9), IsEmpty());
  EXPECT_EQ(folder_.read("cancels"), "8 10\n5 6\n1 3\n");
  EXPECT_EQ(units().at("cancelled"), 7);

  fail(jobs[3], 2);
  EXPECT_EQ(units().at("cancelled"), 8);
  project({"resume", "range"});
  EXPECT_THAT(units_of(feed(2)), ElementsAre(1, 3));
}

TEST_F(Feed, SendsEachSizeOfUnitToTheDevicesThatSuitIt) {
  const std::string huge = "'kind': 'range', 'start': '2^71', 'count': 1e18, 'device': 'h200', ";
  const std::vector<std::pair<std::string, Words>> cases{
      {"'unit_minutes': 1", {"burro_collatz_gpu"}},
      {"'unit_minutes': 0.1", {"burro_collatz"}},
      {"'unit_minutes': 0.1, 'deadline_days': 0.5", {"burro_collatz_gpu"}},
      {"'unit_minutes': 1, 'run_on': 'any'", {"burro_collatz"}},
      {"'unit_minutes': 0.1, 'run_on': 'CPU'", {"burro_collatz_cpu"}},
      {"'unit_minutes': 1, 'cpu_unit_minutes': 60", {"burro_collatz_cpu", "burro_collatz_gpu"}}};
  for (int number = 0; const auto& [keys, expected] : cases) {
    write_campaign("range.json", fmt::format("{}{}, 'name': 'r{}'", huge, keys, ++number));
    project({"add", "range.json"});
    Words apps;
    for (const Job& job : feed(1)) apps.push_back(app_of(job));
    EXPECT_EQ(apps, expected) << keys;
  }
  EXPECT_THAT(folder_.read("calls"), HasSubstr("--credit 100\n")) << "for an hour of one core";
}

TEST_F(Feed, UnitsOfTwoSizesMakeOneAnswerAndAGpuMayTakeWhatNoCpuDoes) {
  add_range(3, ", 'cpu_unit_count': 250");
  const std::vector<Job> jobs = feed(2);
  ASSERT_THAT(jobs, SizeIs(4));
  sql("UPDATE workunit SET create_time = 1");
  const std::vector<Job> hurried = feed(0);
  ASSERT_THAT(units_of(hurried), ElementsAre(1, 2));
  EXPECT_EQ(app_of(hurried[0]), "burro_collatz");
  for (const Job& job : {hurried[0], jobs[1], jobs[2], jobs[3]}) finish(job);
  for (const Job& job : feed(9)) finish(job);
  expect_answer_of_one_run(3);
}

TEST_F(Feed, HoldsUnitsBackUntilTheirAppIsPublished) {
  sql("DELETE FROM app WHERE name = 'burro_collatz_gpu'");
  add_range(1, ", 'run_on': 'gpu'");
  EXPECT_THAT(feed(1), IsEmpty());
  EXPECT_THAT(warnings(), HasSubstr("wait for the app burro_collatz_gpu"));
  publish("burro_collatz_gpu");
  EXPECT_THAT(feed(1), SizeIs(1));
}

TEST_F(Feed, ASweepsDataIsStickyUntilItEnds) {
  folder_.write("file_delete_regex", "^mine\n^burro_sweep_data_\n");
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'grid': {'net': ['3n', '4n-3n']}");
  project({"add", "sweep.json"});
  const std::vector<Job> jobs = feed(9);
  ASSERT_THAT(jobs, SizeIs(2));
  ASSERT_THAT(jobs[0].files, SizeIs(5));
  EXPECT_THAT(values_in("input_template", "//file_info[sticky]/number"), SizeIs(4));
  const std::string data = "download/" + jobs[0].files[1];
  EXPECT_TRUE(is_gzipped(folder_.read(data)));
  EXPECT_EQ(folder_.read("file_delete_regex"), "^mine\n");

  for (const Job& job : jobs) finish(job);
  std::filesystem::remove_all(folder_ / "upload");
  feed(9);
  EXPECT_FALSE(folder_.has(data));
  EXPECT_EQ(folder_.read("file_delete_regex"), "^mine\n^burro_sweep_data_\n");
  project({"export", "sweep"});
  EXPECT_THAT(run_to_end(burro({"check", "sweep-export"})), exits(0));
  EXPECT_THAT(project({"status"}), HasSubstr("Volunteer 1 (user 1, host 1)"));
}

TEST_F(Feed, KilledAtAnyStepItLosesNoUnitAndMakesNoJobTwice) {
  add_range(3);
  keep_campaigns();
  const auto prepare = [&] {
    put_kept_campaigns_back();
    sql("DELETE FROM workunit");
    return script("feed", {"--jobs", "1"});
  };
  const auto judge = [&](const Outcome& /*outcome*/) {
    feed(1);
    EXPECT_EQ(units().at("issued"), 1);
    EXPECT_THAT(sql("SELECT name FROM workunit"), ElementsAre(testing::StartsWith("burro_range_1_")));
  };
  EXPECT_GT(at_each_file_operation("kill", "campaigns", prepare, judge), 15);
}

TEST_F(Feed, StatusGivesThePaceAndWarnsOfADeadDaemonAndAStalledFrontier) {
  add_range(5);
  EXPECT_THAT(warnings(), HasSubstr("no daemon is running"));
  pretend_daemons_run_but("burro_feed.log");
  EXPECT_THAT(run_to_end(project_command({"status", "--check"})), exits(1));
  EXPECT_THAT(warnings(), testing::AllOf(HasSubstr("`burro_feed --watch"), Not(HasSubstr("validator"))));
  pretend_daemons_run_but("");
  project({"status", "--check"});

  const std::vector<Job> jobs = feed(5);
  for (int i = 1; i < 4; ++i) finish(jobs.at(i));
  server::Ledger ledger{folder_ / "campaigns/campaigns.sqlite"};
  ledger.file().run("UPDATE units SET finished = finished - 3600 WHERE number = 2");
  ledger.file().run("UPDATE campaigns SET advanced = advanced - 3600");
  for (const std::string table : {"units", "campaigns"})
    ledger.file().run(fmt::format("UPDATE {} SET checksum = {}", table, ledger.file().checksum_of(table)));
  EXPECT_NEAR(status("range").at("units_per_hour").get<double>(), 2, 0.1);
  EXPECT_NEAR(status("range").at("seconds_left").get<double>(), 3600, 180);
  EXPECT_THAT(warnings(), HasSubstr("has stalled for 1 h 0"));
  EXPECT_THAT(warnings(), HasSubstr("unit 1 waits for a volunteer"));
  finish(jobs[0]);
  project({"status", "--check"});
}

TEST_F(Feed, TheReportsDaemonWritesThePageAndLogsHaveDates) {
  add_range(1);
  EXPECT_THAT(run_to_end(script("feed", {})).err,
              testing::ContainsRegex("^20[0-9][0-9]-[0-9-]{5} [0-9:.]+ range: made 1 job"));
  ChildProcess daemon{script("report", {"--watch", "--out", "../burro.html"})};
  daemon.wait_until([&] { return folder_.has("burro.html"); });
  EXPECT_THAT(folder_.read("burro.html"), HasSubstr("1 issued"));
}

TEST_F(Feed, ADaemonThatWasStartedUnderNohupEndsAtTheSignalOfBinStop) {
  add_range(1);
  Command command = script("feed", {"--watch"});
  command.words.insert(command.words.begin(), "/usr/bin/nohup");
  ChildProcess daemon{command};
  daemon.wait_for_log("made 1 job");
  daemon.send_signal(SIGHUP);
  EXPECT_EQ(daemon.wait().status, -SIGHUP);
}

}  // namespace
}  // namespace burro::test
