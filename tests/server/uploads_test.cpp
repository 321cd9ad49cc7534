// The validator's and the assimilator's scripts, called as BOINC calls them.
#include <boost/algorithm/string/replace.hpp>

#include "support/gzip.h"
#include "tests/harness/paths.h"
#include "tests/server/boinc_fixture.h"
#include "workunits/result_file.h"

namespace burro::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Uploads : public BoincTest {};

TEST_F(Uploads, TheLastOneCompletesTheAnswerHoweverManyWaitedForIt) {
  constexpr int kUnits = 103;
  add_range(kUnits);
  const std::vector<Job> jobs = feed(kUnits);
  for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) finish(*job);
  expect_answer_of_one_run(kUnits);
}

TEST_F(Uploads, ForgedAndHostileOnesAreInvalid) {
  add_range(3);
  const std::vector<Job> jobs = feed(2);
  const Words honest = hand_in(jobs[0], 1);
  const Words forged = forge(jobs[0], 2);
  EXPECT_THAT(validate(honest), exits(0));
  EXPECT_THAT(run_to_end(script("compare", honest, forged)), exits(1, "differ"));
  folder_.write(forged[0], ResultFile{honest[0], kMaxResultBytes}.read());
  EXPECT_THAT(run_to_end(script("compare", honest, forged)), exits(0)) << "only one of the two is gzipped";

  const std::string packed = folder_.read(honest[0]);
  const std::vector<std::pair<std::string, std::string>> cases{
      {folder_.read(hand_in(jobs[1])[0]), "another unit"},
      {"", "no result"},
      {packed.substr(0, packed.size() / 2), "cut short"},
      {gzipped(packed), "no result"},
      {gzipped(std::string(20 << 20, ' ')), "longer than the limit"},
      {gzipped(std::string(100'000, '[')), "nested"},
      {R"({"format": 1, "unit": 1e999})", "no result"},
      {ResultFile{honest[0], kMaxResultBytes}.read() + " ", "not laid out"}};
  for (const auto& [bytes, cause] : cases) {
    folder_.write(forged[0], bytes);
    EXPECT_THAT(validate(forged), exits(1, cause));
  }
}

TEST_F(Uploads, AModelMustBeThereAndFitItsResult) {
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'grid': {'net': ['3n', '4n-3n']}");
  project({"add", "sweep.json"});
  const std::vector<Job> jobs = feed(9);
  const Words first = hand_in(jobs.at(0));
  const Words second = hand_in(jobs.at(1));
  EXPECT_THAT(validate(first), exits(0));
  EXPECT_THAT(validate({first[0], second[1]}), exits(1, "digest"));
  EXPECT_THAT(validate({first[0]}), exits(1, "needs 2"));
}

TEST_F(Uploads, OurOwnTroubleCondemnsNone) {
  add_range(1);
  const Words uploads = hand_in(feed(1).at(0));
  for (const char* folder : {"upload", "campaigns"}) {
    std::filesystem::rename(folder_ / folder, folder_ / "unmounted");
    EXPECT_THAT(validate(uploads), exits(kUndecided));
    std::filesystem::rename(folder_ / "unmounted", folder_ / folder);
  }
  EXPECT_THAT(validate({folder_ / "upload/burro_range_3_1_0_r1_0"}), exits(kUndecided, "no job"));
  EXPECT_THAT(run_to_end(script("assimilate", {"17", folder_ / "upload/stranger_0_r1_0"})), exits(0, "no job"));
  stop_database();
  EXPECT_THAT(validate(uploads), exits(kUndecided, "cannot reach"));
}

TEST_F(Uploads, NorDoesAProgramThatIsMissingBrokenOrKilled) {
  add_range(1);
  const Words uploads = hand_in(feed(1).at(0));
  const std::string program = std::filesystem::canonical(built_file("burro-project"));
  std::string wrapper =
      boost::replace_all_copy(folder_.read("bin/burro_validate"), program, (folder_ / "program").string());
  folder_.write("bin/burro_validate", boost::replace_all_copy(wrapper, "sleep", ":"));
  EXPECT_THAT(validate(uploads), exits(kUndecided, "not found"));
  const auto validate_with = [&](const std::string& text) {
    folder_.write("program", text);
    std::filesystem::permissions(folder_ / "program", std::filesystem::perms::owner_all);
    return validate(uploads);
  };
  for (const char* text : {"", "exit 1", "kill -9 $$"}) EXPECT_THAT(validate_with(text), exits(kUndecided)) << text;
  EXPECT_THAT(validate_with("[ -e once ] || { : >once; kill -9 $$; }; exec '" + program + "' \"$@\""), exits(0));
}

TEST_F(Uploads, AVolunteersNameStaysTextInTheReportAndTheTables) {
  add_range(1);
  sql("INSERT INTO user(id, name) VALUES(1, CONCAT('=<b>x', CHAR(27)))");
  finish(feed(1).at(0));
  project({"report"});
  project({"export", "range"});
  EXPECT_THAT(folder_.read("report.html"), testing::AllOf(HasSubstr("=&lt;b&gt;x"), Not(HasSubstr("<b>"))));
  EXPECT_THAT(folder_.read("range-export/finders.csv"), HasSubstr("\n871,1,1,'=<b>x\\u001b,1\n"));
  EXPECT_THAT(folder_.read("range-export/volunteers.csv"), HasSubstr("\n1,1,'=<b>x\\u001b,1,20"));
}

TEST_F(Uploads, AnAssimilatorKilledAtAnyStepLosesNothingAndCountsNothingTwice) {
  add_range(1);
  const Job job = feed(1).at(0);
  const Words uploads = hand_in(job);
  const std::string result = ResultFile{uploads[0], kMaxResultBytes}.read();
  keep_campaigns();
  const auto prepare = [&] {
    put_kept_campaigns_back();
    std::filesystem::remove_all(folder_ / "range-1");
    return script("assimilate", {"17"}, uploads);
  };
  const auto judge = [&](const Outcome& outcome) {
    if (outcome.status != 0) assimilate(job, uploads);
    EXPECT_EQ(status("range").at("total_delay"), Json::parse(result).at("total_delay"));
    project({"export", "range", "--unit", "1"});
    EXPECT_EQ(folder_.read("range-1/result.json"), result);
  };
  for (const char* fault : {"kill", "fail"}) EXPECT_GT(at_each_file_operation(fault, "campaigns", prepare, judge), 15);
}

TEST_F(Uploads, OneThatIsSwappedAfterItsValidationNeitherCountsNorHarmsOthers) {
  add_range(1);
  for (int round = 0; round < 6; ++round) {
    const Job job = feed(1).at(0);
    hand_in(job, 1);
    assimilate(job, forge(job, 2));
  }
  EXPECT_EQ(units().at("waiting"), 1) << "it is neither done nor given up";

  const Job job = feed(1).at(0);
  hand_in(job, 1);
  const Words valid = hand_in(job, 2);
  assimilate(job, valid);
  folder_.write(valid[0], "rubbish");
  const Words late = hand_in(job, 3);
  for (const Words& uploads : {late, valid}) EXPECT_THAT(validate(uploads), exits(0));
  EXPECT_THAT(run_to_end(script("compare", late, valid)), exits(0));
  expect_answer_of_one_run(1);
}

TEST_F(Uploads, OneThatWasNeverSentIsInvalidThoughItsFolderIsMissingToo) {
  add_range(1);
  const Words uploads = hand_in(feed(1).at(0));
  std::filesystem::remove_all(std::filesystem::path{uploads[0]}.parent_path());
  EXPECT_THAT(validate(uploads), exits(1, "No such file"));
  std::filesystem::remove(folder_ / "upload/.keep");
  EXPECT_THAT(validate(uploads), exits(kUndecided)) << "the disk may not be mounted";
}

}  // namespace
}  // namespace burro::test
