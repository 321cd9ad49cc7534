// `backup`, `restore` and `remove`, and ledgers that are older than BOINC's jobs.
#include "tests/harness/paths.h"
#include "tests/server/boinc_fixture.h"

namespace burro::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Backups : public BoincTest {};

TEST_F(Backups, ARestoredLedgerCatchesUpWithTheResultsAndWithBoinc) {
  add_range(4, ", 'cpu_unit_count': 500");
  project({"backup", "monday/"});
  const std::vector<Job> jobs = feed(2);
  ASSERT_THAT(jobs, SizeIs(4));
  finish(jobs[0], 5);
  finish(jobs[2], 6);
  sql("DELETE FROM workunit WHERE assimilate_state = 2");
  const Json before = status("range");

  folder_.write("campaigns/campaigns.sqlite", "ruined");
  EXPECT_THAT(run_to_end(project_command({"restore", "monday"})), exits(0, "What was replaced is in"));
  for (const char* key : {"units", "frontier", "records", "finders"})
    EXPECT_EQ(status("range").at(key), before.at(key));
  EXPECT_THAT(feed(1), IsEmpty());
  for (const Job& job : {jobs[1], jobs[3]}) finish(job);
  for (const Job& job : feed(9)) finish(job);
  expect_answer_of_one_run(4);
}

TEST_F(Backups, AnOldCopyOfTheWholeFolderCondemnsNoWorkAndUsesNoNameTwice) {
  add_range(3);
  keep_campaigns();
  const std::vector<Job> jobs = feed(3);
  finish(jobs[0]);
  put_kept_campaigns_back();
  const Words uploads = hand_in(jobs[1]);
  EXPECT_THAT(validate(uploads), exits(0));
  assimilate(jobs[1], uploads);
  const Words wrong = hand_in(jobs[2]);
  folder_.write(wrong[0], folder_.read(uploads[0]));
  EXPECT_THAT(validate(wrong), exits(1, "another unit"));

  const std::vector<Job> again = feed(3);
  ASSERT_THAT(again, SizeIs(1)) << "only the first unit's result was lost";
  EXPECT_NE(again[0].name, jobs[0].name);
  for (const Job& job : {again[0], jobs[2]}) finish(job);
  expect_answer_of_one_run(3);
}

TEST_F(Backups, WorkForACampaignThatTheLedgerLacksIsStillValid) {
  keep_campaigns();
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'grid': {'net': ['3n']}");
  project({"add", "sweep.json"});
  const Job job = feed(1).at(0);
  put_kept_campaigns_back();
  const Words uploads = hand_in(job);
  EXPECT_THAT(validate(uploads), exits(0));
  assimilate(job, uploads);
}

TEST_F(Backups, BringBackAWholeSweepAndMendADamagedStore) {
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'grid': {'net': ['3n', '4n-3n']}");
  project({"local", "sweep.json", "--device", "host"});
  project({"export", "sweep", "--out", "before"});
  project({"backup", "monday"});
  const auto expect_same_model = [&](const std::string& out) {
    project({"restore", "monday"});
    project({"export", "sweep", "--out", out});
    EXPECT_EQ(folder_.read(out + "/model.safetensors"), folder_.read("before/model.safetensors"));
  };
  folder_.write("campaigns/sweep/results.sqlite", std::string(5000, 'x'));
  expect_same_model("mended");
  std::filesystem::remove_all(folder_ / "campaigns");
  expect_same_model("anew");
  answer_of({"run", "anew/unit.json", "--out", "again", "--device", "host"});
}

TEST_F(Backups, OverwriteNothingAndABadOneChangesNothing) {
  add_range(1);
  project({"backup", "monday"});
  EXPECT_THAT(run_to_end(project_command({"backup", "monday"})), exits(2, "there already"));
  EXPECT_THAT(run_to_end(project_command({"backup", "campaigns/inside"})), exits(2, "is inside"));
  EXPECT_THAT(run_to_end(project_command({"restore", "upload"})), exits(2, "is no backup"));
  EXPECT_THAT(run_to_end(project_command({"restore", "campaigns"})), exits(2, "own folder"));
  const std::string ledger = folder_.read("monday/campaigns.sqlite");
  for (const std::string& bytes : {ledger.substr(0, ledger.size() / 2), std::string{}}) {
    folder_.write("monday/campaigns.sqlite", bytes);
    EXPECT_THAT(run_to_end(project_command({"restore", "monday"})), exits(2, "nothing was changed"));
  }
  EXPECT_EQ(status("range").at("state"), "running");
}

TEST_F(Backups, ACopyOfVersionOneCanBeRestored) {
  std::filesystem::copy(source_file("tests/formats/campaigns_1"), folder_ / "old",
                        std::filesystem::copy_options::recursive);
  project({"restore", "old"});
  project({"export", "range", "--unit", "2"});
  EXPECT_THAT(run_to_end(burro({"check", "range-2"})), exits(0));
}

TEST_F(Backups, RemoveDeletesOnlyACampaignThatHasEndedAndFreesItsName) {
  add_range(1);
  const Job job = feed(1).at(0);
  EXPECT_THAT(run_to_end(project_command({"remove", "range"})), exits(2, "has not ended"));
  finish(job);
  project({"remove", "range"});
  EXPECT_FALSE(folder_.has("campaigns/range"));
  EXPECT_THAT(project({"status"}), HasSubstr("no campaign"));
  add_range(1);
  finish(feed(1).at(0));
  expect_answer_of_one_run(1);
}

TEST_F(Backups, RestoringUndoesNoDistrustOrPauseAndNamesALaterCampaign) {
  add_range(1, ", 'adaptive': true");
  finish(feed(1).at(0), 7);
  project({"backup", "monday"});
  EXPECT_EQ(folder_.read("monday/campaigns.sqlite").at(18), 1) << "with a write-ahead log it could not be read-only";
  project({"distrust", "7"});
  project({"pause", "range"});
  write_campaign("later.json", "'kind': 'range', 'start': 1, 'count': 9, 'unit_count': 9");
  project({"local", "later.json", "--device", "host"});

  EXPECT_THAT(run_to_end(project_command({"restore", "monday"})), exits(0, "lacks the campaign later"));
  EXPECT_EQ(status("range").at("state"), "paused");
  EXPECT_EQ(status("range").at("frontier"), "1");
  project({"add", "later.json"});
  EXPECT_THAT(feed(1), IsEmpty());
  EXPECT_EQ(status("later").at("state"), "finished");
}

}  // namespace
}  // namespace burro::test
