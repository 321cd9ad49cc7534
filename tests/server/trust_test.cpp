// Whose results count: copies, audits, disputes, and what follows from a refutation.
#include "tests/server/boinc_fixture.h"
#include "workunits/result.h"
#include "workunits/result_file.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Trust : public BoincTest {
 protected:
  // The unit before these is done. It holds 6,171, whose delay no start below 10,971 beats.
  std::vector<Job> jobs_without_records(int count, const std::string& more) const {
    write_campaign("range.json",
                   fmt::format("'kind': 'range', 'start': 6001, 'count': {}, 'unit_count': 200, 'segments': 4{}",
                               200 * (count + 1), more));
    project({"add", "range.json"});
    std::vector<Job> jobs = feed(count + 1);
    hand_in(jobs.front(), 98);
    finish(jobs.front(), 99);
    audit();
    jobs.erase(jobs.begin());
    return jobs;
  }

  void expect_true_answer(int count) const {
    write_unit("delay", "6001", std::to_string(200 * (count + 1)));
    EXPECT_EQ(status("range").at("state"), "finished");
    EXPECT_EQ(status("range").at("total_delay"), Json::parse(unbroken_result("host")).at("total_delay"));
  }

  [[nodiscard]] Json suspects() const { return Json::parse(project({"status", "--json"})).at("suspects"); }
  [[nodiscard]] std::string credit_of(int user) const {
    return sql(fmt::format("SELECT total_credit FROM user WHERE id = {}", user)).at(0);
  }
};

TEST_F(Trust, ThreeCopiesMeansThatThreeAgree) {
  add_range(1, ", 'copies': 3");
  const Job job = feed(1).at(0);
  const std::vector<Words> forged{forge(job, 1), forge(job, 2)};
  std::vector<Words> honest{hand_in(job, 3), hand_in(job, 4)};
  for (const Words& uploads : {forged[0], honest[0]}) EXPECT_THAT(validate(uploads), exits(kUndecided, "2 of the 3"));
  honest.push_back(hand_in(job, 5));
  for (const Words& uploads : honest) EXPECT_THAT(validate(uploads), exits(0));
  for (const Words& uploads : forged) EXPECT_THAT(validate(uploads), exits(1, "agree on another result"));
}

TEST_F(Trust, AnAdaptiveCampaignDoublesAllOfANewHostsWorkAndLittleOfAProvenOnes) {
  const std::vector<Job> jobs = jobs_without_records(2, ", 'adaptive': true");
  EXPECT_THAT(values_in("input_template", "//min_quorum"), testing::ElementsAre("1"));
  prove_host(1, 9);
  prove_host(2);
  const Words of_newcomer = hand_in(jobs[0], 1);
  const Words of_veteran = hand_in(jobs[1], 2);
  int passed = 0;
  for (int draw = 0; draw < 10; ++draw) {
    EXPECT_THAT(validate(of_newcomer), exits(kUndecided));
    passed += validate(of_veteran).status == 0 ? 1 : 0;
  }
  EXPECT_GE(passed, 3) << "this fails by chance once in 600 million runs";

  const Words second = forge(jobs[0], 2);
  EXPECT_THAT(validate(second), exits(kUndecided)) << "a proven host does not outvote another";
  hand_in(jobs[0], 3);
  EXPECT_THAT(validate(of_newcomer), exits(0));
  EXPECT_THAT(validate(second), exits(1));
}

TEST_F(Trust, AUnitThatOnlyADistrustedUserVouchedForIsDoneAgain) {
  add_range(3, ", 'adaptive': true");
  const std::vector<Job> jobs = feed(3);
  hand_in(jobs[0], 2);
  finish(jobs[0], 1);
  assimilate(jobs[1], forge(jobs[1], 1));
  finish(jobs[2], 2);
  EXPECT_THAT(run_to_end(project_command({"distrust", "9"})), exits(2, "no user"));
  EXPECT_THAT(project({"distrust", "volunteer 1"}), HasSubstr("range: 1 of its units"));
  EXPECT_EQ(status("range").at("frontier"), "1001");

  const std::vector<Job> again = feed(3);
  ASSERT_THAT(again, SizeIs(1));
  prove_host(1);
  const Words forged = forge(again[0], 1);
  EXPECT_THAT(validate(forged), exits(kUndecided));
  hand_in(again[0], 3);
  const Words honest = hand_in(again[0], 4);
  EXPECT_THAT(validate(forged), exits(1));
  sql("UPDATE result SET outcome = 6 WHERE userid = 1");
  assimilate(again[0], honest);
  expect_answer_of_one_run(3);

  EXPECT_EQ(Json::parse(project({"distrust", "2", "--json"})).at("redone").at("range"), 2);
  project({"distrust", "2", "--undo"});
  EXPECT_THAT(feed(3), IsEmpty()) << "their results are still in the store";
  expect_answer_of_one_run(3);
}

TEST_F(Trust, WithOneCopyANewHostAndARecordGetASecond) {
  const std::vector<Job> jobs = jobs_without_records(2, kOneCopy);
  prove_host(1, 9);
  const Words of_newcomer = hand_in(jobs[0], 1);
  EXPECT_THAT(validate(of_newcomer), exits(kUndecided, "1 of the 2"));
  hand_in(jobs[0], 2);
  EXPECT_THAT(validate(of_newcomer), exits(0));
  prove_host(1, 10);
  EXPECT_THAT(validate(hand_in(jobs[1], 1)), exits(0));

  write_campaign("records.json", fmt::format("'kind': 'range', 'start': 1, 'count': 99, 'unit_count': 99{}", kOneCopy));
  project({"add", "records.json"});
  EXPECT_THAT(validate(hand_in(feed(1).at(0), 1)), exits(kUndecided, "1 of the 2"));
}

TEST_F(Trust, TheValidatorWaitsForNoAuditAndTheAnswerDoes) {
  const std::vector<Job> jobs = jobs_without_records(9, kOneCopy);
  prove_host(1);
  const Words uploads = hand_in(jobs[0]);
  EXPECT_THAT(validate(uploads), AllOf(exits(0), Not(exits(0, "segments"))));
  assimilate(jobs[0], uploads);
  EXPECT_EQ(status("range").at("audit_backlog"), 1);
  EXPECT_EQ(status("range").at("frontier"), "6201");
  EXPECT_THAT(audit(), exits(0, "unit 2: 4 of 4 segments"));
  EXPECT_EQ(status("range").at("frontier"), "6401");
}

TEST_F(Trust, ABacklogOfAuditsStopsTheFeedAndACancelEndsIt) {
  add_range(9, kOneCopy);
  for (const Job& job : feed(2)) finish(job);
  EXPECT_THAT(feed(2), IsEmpty());
  project({"cancel", "range"});
  EXPECT_EQ(audit().err, "");
  project({"resume", "range"});
  feed(2);
  EXPECT_EQ(units().at("auditing"), 2) << "the results were kept";
  audit();
  EXPECT_EQ(status("range").at("frontier"), "2001");
}

TEST_F(Trust, UsersTakeTurnsInTheAudits) {
  add_range(4, kOneCopy);
  for (const Job& job : feed(4)) finish(job, job.unit() < 4 ? 1 : 2);
  EXPECT_THAT(audit().err, testing::ContainsRegex("unit 1:.*unit 4:.*unit 2:.*unit 3:"));
}

TEST_F(Trust, OneCampaignsLongAuditHoldsUpNoOther) {
  write_campaign("long.json",
                 fmt::format("'kind': 'range', 'start': 1, 'count': 9000, 'unit_count': 1000{}", kOneCopy));
  project({"add", "long.json"});
  for (const Job& job : feed(9)) finish(job);
  // At this share the first audit is followed by a rest of minutes.
  ChildProcess daemon{script("audit", {"--watch", "--share", "0.001", "--device", "cpu:1"})};
  daemon.wait_for_log("long, unit 1:");
  add_range(1, kOneCopy);
  finish(feed(1).at(0));
  daemon.wait_until([&] { return status("range").at("state") == "finished"; });
  EXPECT_GT(status("long").at("audit_backlog"), 0);
}

TEST_F(Trust, ARefutationTakesBackAllThatRestsOnThatUserAloneAndItsOwnCredit) {
  const std::vector<Job> jobs = jobs_without_records(4, kOneCopy);
  prove_host(7);
  finish(jobs[0], 7);
  hand_in(jobs[1], 2);
  finish(jobs[1], 7);
  audit();
  const Words forged = forge(jobs[2], 7);
  assimilate(jobs[2], forged);
  finish(jobs[3], 7);
  EXPECT_THAT(audit(), AllOf(exits(0, "its audit failed"), Not(exits(0, "unit 5"))));
  EXPECT_EQ(status("range").at("frontier"), "6201");
  EXPECT_EQ(units().at("done"), 2) << "another user vouches for the third unit";
  EXPECT_THAT(status("range").at("warnings").dump(), HasSubstr("has withdrawn 1"));
  EXPECT_EQ(suspects().at(0).at("trusted"), false);
  assimilate(jobs[2], forged);

  const std::vector<Job> again = feed(9);
  ASSERT_THAT(again, SizeIs(3));
  EXPECT_EQ(credit_of(7), "30") << "their right results keep their credit";
  EXPECT_THAT(sql("SELECT validate_state FROM result WHERE userid = 7 ORDER BY id"), ElementsAre("1", "1", "2", "1"));
  EXPECT_THAT(sql("SELECT consecutive_valid, max_jobs_per_day FROM host_app_version"), ElementsAre("0", "0"));
  prove_host(7);
  EXPECT_THAT(validate(hand_in(again[0], 7)), exits(kUndecided));
  for (const Job& job : again) finish(job, 3);
  audit();
  expect_true_answer(4);
  EXPECT_THAT(status("range").at("warnings"), IsEmpty());
}

TEST_F(Trust, AFailedCheckRefutesAndAMangledUploadDoesNot) {
  const std::vector<Job> jobs = jobs_without_records(3, ", 'adaptive': true");
  finish(jobs[0], 7);
  const Words cut = hand_in(jobs[1], 7);
  folder_.write(cut[0], folder_.read(cut[0]).substr(0, 50));
  EXPECT_THAT(validate(cut), exits(1));
  EXPECT_THAT(suspects(), IsEmpty());

  const Words wrong = hand_in(jobs[2], 7);
  Json result = Json::parse(ResultFile{wrong[0], kMaxResultBytes}.read());
  result["total_delay"] = "1";
  folder_.write(wrong[0], result_text(result.at("unit"), result));
  EXPECT_THAT(validate(wrong), exits(1, "it came from user 7"));
  EXPECT_EQ(status("range").at("frontier"), "6201");
}

TEST_F(Trust, TenConfirmedResultsEarnTrustBackButNotForEarlierWork) {
  const std::vector<Job> jobs = jobs_without_records(12, kOneCopy);
  finish(jobs[0], 7);
  audit();
  assimilate(jobs[1], forge(jobs[1], 7));
  audit();
  for (int i = 2; i < 12; ++i) {
    EXPECT_EQ(suspects().at(0).at("probation"), 12 - i);
    hand_in(jobs[i], 7);
    finish(jobs[i], 2);
  }
  audit();
  EXPECT_EQ(suspects().at(0).at("trusted"), true);
  const std::vector<Job> again = feed(9);
  ASSERT_THAT(again, SizeIs(2));
  prove_host(7);
  const Words later = hand_in(again[1], 7);
  sql("UPDATE result SET received_time = received_time + 1 ORDER BY id DESC LIMIT 1");
  EXPECT_THAT(validate(later), exits(0));
}

TEST_F(Trust, TwoRefutedUsersCannotConfirmEachOther) {
  const std::vector<Job> jobs = jobs_without_records(2, ", 'audit_segments': 4");
  forge(jobs[0], 7);
  assimilate(jobs[0], forge(jobs[0], 8));
  audit();
  EXPECT_THAT(suspects(), SizeIs(2));
  forge(jobs[1], 7);
  EXPECT_THAT(validate(forge(jobs[1], 8)), exits(kUndecided));
}

TEST_F(Trust, ColludersWhoOutvoteAnHonestUserAndFailTheAuditCostThemNothing) {
  const Job job = jobs_without_records(1, ", 'audit_segments': 4").at(0);
  hand_in(job, 1);
  sql("UPDATE result SET validate_state = 2 WHERE userid = 1");
  forge(job, 7);
  assimilate(job, forge(job, 8));
  EXPECT_THAT(suspects(), IsEmpty());
  audit();
  const Job again = feed(1).at(0);
  hand_in(again, 2);
  finish(again, 3);
  audit();
  feed(1);
  EXPECT_THAT(suspects(), SizeIs(2));
  EXPECT_THAT((Words{credit_of(1), credit_of(7), credit_of(8)}), ElementsAre("10", "0", "0"));
  expect_true_answer(1);
}

TEST_F(Trust, AnOutvotedUserIsRefuted) {
  const Job job = jobs_without_records(1, "").at(0);
  forge(job, 7);
  sql("UPDATE result SET validate_state = 2 WHERE userid = 7");
  hand_in(job, 1);
  finish(job, 2);
  EXPECT_THAT(project({"status"}), testing::ContainsRegex("7 +Volunteer 7 +1 +after 10 confirmed"));
}

TEST_F(Trust, AThirdDecidesBetweenTwoResultsOfAHurriedUnit) {
  const Job slow = jobs_without_records(1, ", 'adaptive': true").at(0);
  send(slow, 7 * 86400);
  const Job hurried = feed(0).at(0);
  assimilate(hurried, forge(hurried, 7));
  EXPECT_EQ(status("range").at("state"), "finished");
  finish(slow, 1);
  EXPECT_EQ(status("range").at("frontier"), "6201");
  EXPECT_THAT(suspects(), IsEmpty());

  const Job third = feed(1).at(0);
  prove_host(7);
  EXPECT_THAT(validate(forge(third, 7)), exits(kUndecided)) << "nobody confirms their own result";
  const Words honest = hand_in(third, 2);
  EXPECT_THAT(validate(honest), exits(0));
  sql("UPDATE result SET outcome = 6 WHERE userid = 7 AND validate_state = 0");
  assimilate(third, honest);
  expect_true_answer(1);
  ASSERT_THAT(suspects(), SizeIs(1));
  EXPECT_EQ(suspects().at(0).at("user"), 7);
}

TEST_F(Trust, ALateCopyContestsALoneResultAndIsPaidIfItWasRight) {
  const Job job = jobs_without_records(1, ", 'adaptive': true").at(0);
  const Words forged = forge(job, 7);
  assimilate(job, forged);
  const Words late = hand_in(job, 1);
  EXPECT_THAT(validate(late), exits(kUndecided, "a further one will decide"));
  sql("UPDATE workunit SET need_validate = 0");
  finish(feed(1).at(0), 2);
  expect_true_answer(1);
  feed(1);
  EXPECT_THAT((Words{credit_of(1), credit_of(7)}), ElementsAre("10", "0"));

  const Words too_late = forge(job, 8);
  EXPECT_THAT(validate(too_late), exits(1, "agree on another result"));
  expect_true_answer(1);
}

TEST_F(Trust, ABanReachesAnAccountThatHasReturnedNothingAndItsLaterHosts) {
  add_range(1);
  send(feed(1).at(0));
  sql("INSERT INTO user(id, name) VALUES(5, 'O''Hoarder'); INSERT INTO host(id, userid) VALUES(1, 5), (2, 6); "
      "UPDATE result SET userid = id + 4");
  EXPECT_THAT(project({"ban", "o'hoarder"}), HasSubstr("O'Hoarder (user 5) is banned"));
  EXPECT_THAT(sql("SELECT userid FROM result WHERE report_deadline < UNIX_TIMESTAMP()"), ElementsAre("5"));
  sql("INSERT INTO host(id, userid) VALUES(3, 5)");
  feed(1);
  EXPECT_THAT(sql("SELECT max_results_day FROM host"), ElementsAre("-1", "0", "-1"));
  project({"ban", "5", "--undo"});
  feed(1);
  EXPECT_THAT(sql("SELECT max_results_day FROM host"), ElementsAre("0", "0", "0"));
}

TEST_F(Trust, AnExportSaysWhatStandsBehindIt) {
  const std::vector<Job> jobs = jobs_without_records(3, kOneCopy);
  finish(jobs[0]);
  audit();
  finish(jobs[1]);
  EXPECT_THAT(run_to_end(project_command({"export", "range"})), exits(0, "1 with 1 copy, 1 with 2 equal copies"));
  const Json backing = Json::parse(folder_.read("range-export/backing.json"));
  EXPECT_EQ(backing.at("units_by_copies"), (Json{{"1", 1}, {"2", 1}}));
  EXPECT_EQ(backing.at("audited_segments"), 8);
}

}  // namespace
}  // namespace burro::test
