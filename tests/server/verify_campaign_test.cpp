// Ranges with the goal `verify`, without a server.
#include "server/campaigns/range/verification.h"
#include "server/project/referee.h"
#include "tests/server/project_fixture.h"
#include "workunits/verify_unit.h"

namespace burro::test {
namespace {

using server::UnitRow;
using testing::HasSubstr;
using testing::Not;

class VerifyCampaign : public ProjectTest {
 protected:
  // 2^28 starts, around the glide record 12235060455.
  static constexpr const char* kShortRange = "'start': 12100000000, 'count': '2^28', ";

  void write_range(const std::string& keys) const {
    write_campaign("range.json", "'kind': 'range', 'goal': 'verify', " + keys);
  }

  void run_locally() const { project({"local", "range.json", "--device", "cpu:1"}); }

  [[nodiscard]] Json answer_of_search(const std::string& goal, const std::string& start,
                                      const std::string& count) const {
    write_unit(goal, start, count);
    return Json::parse(unbroken_result("cpu:1"));
  }

  [[nodiscard]] std::vector<UnitRow> take_units(int count, const std::optional<std::string>& queue = {}) const {
    server::Project project{folder_.path()};
    return server::Referee{project}.waiting_units("range", count, queue);
  }

  [[nodiscard]] std::string result_of(const UnitRow& unit) const {
    folder_.write("unit.json", unit.text);
    std::string& result = results_[unit.text];
    if (result.empty()) result = unbroken_result("cpu:1");
    return result;
  }

  void hand_in(const UnitRow& unit, std::int64_t user) const {
    server::Project project{folder_.path()};
    const std::int64_t now = server::seconds_since_1970();
    server::Referee{project}.accept("range", unit.number,
                                    {.outputs = {{"result.json", result_of(unit)}},
                                     .contributions = {{.user = user, .host = user, .sent = now, .received = now}}});
  }

  [[nodiscard]] bool holds_record(const UnitRow& unit) const {
    return server::Project{folder_.path()}.campaign("range")->holds_record(Json::parse(result_of(unit)));
  }

 private:
  mutable std::map<std::string, std::string> results_;  // by their units
};

// The record is in Roosendaal's table, and the next one is 898696369947.
TEST_F(VerifyCampaign, From2To32GivesThePublishedGlideRecordAndTheTotalOfGlide) {
  write_range("'start': '2^32', 'stop': 13e9, 'parts': 3");
  run_locally();
  project({"export", "range", "--out", "answer"});
  EXPECT_THAT(folder_.read("answer/glide_records.csv"),
              testing::MatchesRegex("start,glide,status,unit\n12235060455,892,record,[123]\n"));
  EXPECT_EQ(folder_.read("answer/path_records.csv"), "start,peak,status,unit\n");
  EXPECT_THAT(folder_.read("answer/README.txt"), HasSubstr("every start below 13000000000 reaches 1\n"));
  const Json answer = Json::parse(folder_.read("answer/range.json"));
  EXPECT_EQ(answer.at("glides").at("complete").dump(), R"([{"start":"4294967296","stop":"13000000000"}])");
  EXPECT_EQ(answer.at("peaks").at("complete").dump(), "[]");
  EXPECT_EQ(answer.at("total_excess"), answer_of_search("glide", "2^32", "8705032704").at("total_excess"));
  const std::string listed = folder_.read("answer/glides.csv");
  EXPECT_EQ(answer.at("glides_listed"), std::count(listed.begin(), listed.end(), '\n') - 1);
  EXPECT_THAT(listed, HasSubstr("\n6273020223,717,"));
}

TEST_F(VerifyCampaign, KnowsTheRecordsBelow2To32) {
  const server::Verification verification{.range = {BigInt{1} << 32, BigInt{1} << 33}};
  EXPECT_EQ(verification.best_below(server::kGlides), answer_of_search("glide", "1", "4294967295").at("best"));
  EXPECT_EQ(verification.best_below(server::kPeaks), answer_of_search("converge", "1", "4294967295").at("best"));
}

// This path record is Oliveira e Silva's.
TEST_F(VerifyCampaign, ElsewhereItsRecordsAreThoseOfTheRangeAlone) {
  write_range("'start': 3716500000000, 'count': '2^26', 'parts': 2");
  run_locally();
  const Json peaks = status("range").at("peaks");
  EXPECT_EQ(peaks.at("records").at(0).at("peak"), "207936463344549949044875464");
  EXPECT_EQ(peaks.at("complete").dump(), R"([{"start":"3716509988199","stop":"3716567108864"}])");
  EXPECT_THAT(project({"status"}),
              testing::AllOf(HasSubstr("if all below 3716500000000 do"), HasSubstr("as records of this range alone")));
}

TEST_F(VerifyCampaign, HasOnlyCandidatesUntilAllPartsAreInAndAgainOnceOneIsTakenBack) {
  write_range(kShortRange + std::string{"'parts': 4"});
  project({"add", "range.json"});
  const std::vector<UnitRow> units = take_units(4);
  for (const int index : {3, 0, 2}) hand_in(units.at(index), 7);
  Json partial = status("range");
  EXPECT_EQ(partial.at("fraction"), 0.75);
  EXPECT_EQ(partial.at("verified_below"), nullptr);
  EXPECT_THAT(partial.at("glides").at("records"), testing::IsEmpty());
  EXPECT_THAT(partial.at("glides").at("complete"), testing::IsEmpty());
  EXPECT_EQ(partial.at("glides").at("candidates").back().at("glide"), 892);
  EXPECT_EQ(partial.at("finders").at(0).at("start"), "12235060455");
  project({"report", "--out", "page.html"});
  EXPECT_THAT(folder_.read("page.html"),
              testing::AllOf(HasSubstr("Candidates for glide"), Not(HasSubstr("reaches 1\n"))));

  hand_in(units.at(1), 8);
  const Json whole = status("range");
  EXPECT_EQ(whole.at("verified_below"), "12368435456");
  EXPECT_EQ(whole.at("glides").at("records").back().at("glide"), 892);

  project({"rebuild"});
  EXPECT_EQ(status("range"), whole);

  project({"distrust", "7"});
  partial = status("range");
  EXPECT_EQ(partial.at("fraction"), 0.25);
  EXPECT_EQ(partial.at("verified_below"), nullptr);
  EXPECT_THAT(partial.dump(), Not(HasSubstr("12235060455")));
  run_locally();
  for (const char* key : {"glides", "peaks", "total_excess", "glides_listed", "glides_expected", "verified_below"})
    EXPECT_EQ(status("range").at(key), whole.at(key)) << key;
}

TEST_F(VerifyCampaign, AUnitHoldsARecordUnlessAFinishedOneOvershadowsAllItsFinds) {
  write_range("'start': 12235060455, 'count': '2^28', 'parts': 4");
  project({"add", "range.json"});
  std::vector<UnitRow> units = take_units(4);
  const auto has_best = [&](const UnitRow& unit) { return result_of(unit).find(": 892") != std::string::npos; };
  std::iter_swap(units.begin(), std::find_if(units.begin(), units.end(), has_best));
  EXPECT_GT(std::count_if(units.begin(), units.end(), [&](const UnitRow& unit) { return holds_record(unit); }), 1);
  hand_in(units.front(), 7);
  EXPECT_TRUE(holds_record(units.front()));
  EXPECT_EQ(std::count_if(units.begin(), units.end(), [&](const UnitRow& unit) { return holds_record(unit); }), 1);
}

// 27 has a delay of 111, which 54 is the first to beat.
TEST_F(VerifyCampaign, SoDoesAnIntervalEvenBeyondTheFrontier) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 60, 'unit_count': 10");
  project({"add", "range.json"});
  const std::vector<UnitRow> units = take_units(6);
  EXPECT_TRUE(holds_record(units.at(3)));
  for (const int index : {2, 5}) hand_in(units.at(index), 7);
  for (const int index : {1, 2, 3, 4, 5}) EXPECT_EQ(holds_record(units.at(index)), index != 3 && index != 4) << index;
}

TEST_F(VerifyCampaign, CutsWholePartsForCpusAndLeavesTheirRestToAnyDevice) {
  write_range(kShortRange + std::string{"'parts': 3, 'cpu_parts': 12"});
  project({"add", "range.json"});
  EXPECT_EQ(take_units(1, "_gpu").at(0).label.at("parts"), 3);
  EXPECT_EQ(take_units(1, "_cpu").at(0).label.at("part"), 5);
  EXPECT_EQ(take_units(2, "_gpu").at(1).label.at("part"), 3);
  EXPECT_EQ(take_units(9, "").size(), 4);
  run_locally();
  EXPECT_EQ(status("range").at("units").at("done"), 6);
  EXPECT_EQ(status("range").at("total_excess"), answer_of_search("glide", "12100000000", "2^28").at("total_excess"));
}

TEST_F(VerifyCampaign, ExtendChangesTheSizeOfFurtherPartsButNotTheEnd) {
  const auto extend = [&](const std::string& keys) {
    write_range(keys);
    return run_to_end(project_command({"extend", "range.json"}));
  };
  write_range(kShortRange + std::string{"'parts': 6"});
  project({"add", "range.json"});
  EXPECT_EQ(take_units(2).size(), 2);
  EXPECT_THAT(extend("'start': 12100000000, 'count': '2^29', 'parts': 6"), exits(2, "cannot move"));
  EXPECT_THAT(extend(kShortRange + std::string{"'parts': 4"}), exits(2, "must be a multiple of 3"));
  EXPECT_THAT(extend(kShortRange + std::string{"'parts': 3"}), exits(0));
  run_locally();
  EXPECT_EQ(status("range").at("units").at("done"), 4);
  EXPECT_EQ(status("range").at("total_excess"), answer_of_search("glide", "12100000000", "2^28").at("total_excess"));
}

TEST_F(VerifyCampaign, EveryUnitOfALongRangeListsEnoughAndHasASmallAudit) {
  write_range("'start': '2^32', 'stop': '2^72', 'parts': 16384, 'cpu_parts': '2^24', 'copies': 1");
  server::Project{folder_.path(), server::Project::IfMissing::kCreate}.adopt(folder_ / "range.json",
                                                                             server::Project::Adoption::kAdd);
  const Json facts = status("range");
  for (const char* queue : {"_gpu", "_cpu"}) {
    for (const UnitRow& row : take_units(50, queue)) {
      const VerifyUnit unit = VerifyUnit::parse(Json::parse(row.text));
      EXPECT_NEAR(unit.yield().glides(unit.min_glide), 3900, 200);
      EXPECT_LE(unit.min_glide, facts.at("min_glide"));
      EXPECT_EQ(unit.min_rise, facts.at("min_rise"));
      EXPECT_LE(unit.starts() / unit.segments, 0x1p42);
    }
  }
  const server::Policy policy = server::Project{folder_.path()}.campaign("range")->policy();
  EXPECT_EQ(policy.audit_segments, 1);
  EXPECT_GT(policy.audit_one_in, 1);
}

TEST_F(VerifyCampaign, ABadFileIsRefusedWithItsCause) {
  const std::string range = "'start': '2^32', 'stop': '2^60'";
  const std::vector<std::pair<std::string, std::string>> cases{
      {range, R"(either as "parts")"},
      {range + ", 'unit_count': 1e9", "unit_count"},
      {"'start': 1, 'stop': '2^60', 'parts': 9", "at least 2^32"},
      {range + ", 'parts': 0", R"("parts")"},
      {range + ", 'parts': 9, 'min_glide': 512", R"("min_glide")"},
      {range + ", 'parts': 9, 'min_glide': 600", R"(give "min_glide": )"},
      {range + ", 'parts': 9, 'cpu_parts': 20", "a multiple of the 9 parts"},
      {range + ", 'parts': 9, 'cpu_parts': 9", "from 2 to 16384 units for CPUs"},
      {range + ", 'parts': 9, 'cpu_unit_minutes': 0.01", "from 2 to 16384 units for CPUs"},
      {range + ", 'parts': 9, 'cpu_parts': 18, 'run_on': 'gpu'", R"("run_on": "any")"},
      {range + ", 'parts': 9, 'copies': 1, 'audit_segments': 0", R"(needs "audit_segments")"},
      {range + ", 'parts': 9, 'copies': 1, 'min_glide': 1500", R"(leave out "min_glide")"},
      {range + ", 'parts': '2^30', 'copies': 1", "give larger units"},
      {range + ", 'parts': '2^24', 'copies': 1, 'segments': 256", "a segment needs 2^30 starts"}};
  for (const auto& [keys, cause] : cases) {
    write_range(keys);
    EXPECT_THAT(run_to_end(project_command({"add", "range.json"})), exits(2, cause)) << keys;
  }
}

}  // namespace
}  // namespace burro::test
