// The report as a stranger reads it, and the standings from which volunteers learn their own finds.
#include "tests/server/boinc_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class PublicPages : public BoincTest {
 protected:
  // Returns the standings, by user.
  std::map<int, Json> publish_on_site() const {
    for (const char* folder : {"html/user", "html/project"}) create_directories(folder_ / folder);
    project({"report", "--out", "html/user/burro.html"});
    std::map<int, Json> standings;
    std::istringstream lines{folder_.read("html/project/burro_standings.jsonl")};
    for (std::string line; std::getline(lines, line);)
      standings[Json::parse(line).at(0)] = Json::parse(line).at(1).at(0);
    return standings;
  }
};

// The delay records after 871 are 1161, 2223, 2463, 2919 and 3711. From 4001 to 5000, none beats 3711.
TEST_F(PublicPages, GiveEachVolunteerTheirRankTheirBestAndTheirRecords) {
  add_range(5);
  const std::vector<Job> jobs = feed(5);
  for (std::size_t i = 0; const int user : {1, 2, 1, 1, 3}) finish(jobs.at(i++), user);
  std::map<int, Json> standings = publish_on_site();
  EXPECT_EQ(standings.at(1).at("rank"), 1);
  EXPECT_EQ(standings.at(1).at("units"), 3);
  EXPECT_EQ(standings.at(1).at("best"), "3711 takes 237 steps to reach 1");
  EXPECT_EQ(standings.at(2).at("records"), Json::array({"1161 takes 181 steps to reach 1"}));
  EXPECT_EQ(standings.at(3).at("best"), "4379 takes 214 steps to reach 1");
  EXPECT_EQ(standings.at(3).at("records"), Json::array());
  EXPECT_EQ(standings.at(3).at("volunteers"), 3);

  sql("DELETE FROM user WHERE id = 1");
  standings = publish_on_site();
  EXPECT_FALSE(standings.contains(1));
  EXPECT_EQ(standings.at(3).at("volunteers"), 2);
}

TEST_F(PublicPages, ExplainThemselvesLinkOnlyOnTheSiteAndTellOfNoTrouble) {
  add_range(2);
  const std::vector<Job> jobs = feed(2);
  finish(jobs.at(0));
  fail(jobs.at(1), 2);
  publish_on_site();
  const std::string problem = status("range").at("problems").at(0).at("problem");
  EXPECT_THAT(folder_.read("html/user/burro.html"),
              AllOf(HasSubstr("Collatz conjecture"), HasSubstr("The best so far: 871 takes 178 steps to reach 1"),
                    HasSubstr("<th>frontier</th>"), Not(HasSubstr("<th>epoch</th>")), HasSubstr("burro_finds.php"),
                    Not(HasSubstr(problem))));
  project({"report"});
  EXPECT_THAT(folder_.read("report.html"), Not(HasSubstr(".php")));
}

}  // namespace
}  // namespace burro::test
