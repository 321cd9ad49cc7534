// Campaigns without a server.
#include <boost/algorithm/string/replace.hpp>
#include <csignal>

#include "server/campaigns/sweep/leaderboard.h"
#include "tests/harness/paths.h"
#include "tests/harness/test_device.h"
#include "tests/server/project_fixture.h"

namespace burro::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Campaigns : public ProjectTest {
 protected:
  void run_locally(const std::string& campaign) const {
    project({"local", campaign, "--device", "host", "--device", "host"});
  }

  void expect_answer_of_one_run(const std::string& goal, const std::string& start, const std::string& count) const {
    write_unit(goal, start, count);
    const Json whole = Json::parse(unbroken_result("host"));
    const Json merged = status("range");
    EXPECT_EQ(merged.at("state"), "finished");
    EXPECT_EQ(merged.at("frontier"), merged.at("stop"));
    for (const char* key : {"best", "records", "total_delay", "total_excess", "unresolved"}) {
      EXPECT_EQ(merged.value(key, Json{}), whole.value(key, Json{})) << key;
    }
  }

  void write_sweep(const std::string& keys) const {
    write_training_unit(1, "'net': '3n'");
    write_campaign("sweep.json", "'kind': 'Sweep', 'unit': 'unit.json', " + keys);
  }
};

TEST_F(Campaigns, AFullDiskUnderTheDatabaseIsNamed) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 50, 'unit_count': 10");
  project({"add", "range.json"});
  const auto judge = [](const Outcome& outcome) {
    EXPECT_THAT(outcome,
                testing::AnyOf(exits(0), testing::AllOf(exits(3, "campaigns.sqlite: "), exits(3, "No space left"))));
  };
  EXPECT_GT(at_each_file_operation(
                "full", "campaigns",
                [&] {
                  return project_command({"pause", "range"});
                },
                judge),
            5);
}

TEST_F(Campaigns, AReportDoesNotOverwriteTheDatabase) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 50, 'unit_count': 10");
  project({"add", "range.json"});
  EXPECT_THAT(run_to_end(project_command({"report", "--out", "campaigns/campaigns.sqlite"})),
              exits(2, "would be overwritten"));
  EXPECT_EQ(status("range").at("state"), "running");
}

TEST_F(Campaigns, ARunsWarningsReachATerminal) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 50, 'unit_count': 50");
  project({"add", "range.json"});
  folder_.write("campaigns/range/work/1/checkpoint", "damaged");
  const std::string line = built_file("burro-project").string() + " local range --device host";
  const Outcome outcome =
      run_to_end({{"script", "--return", "--command", line, "/dev/null"}, folder_.path(), {"TERM=xterm", "NO_COLOR="}});
  EXPECT_THAT(outcome.out,
              HasSubstr("\x1b[33mWarning:\x1b[0m " + (folder_ / "campaigns/range/work/1/checkpoint").string()));
}

TEST_F(Campaigns, ARangeOfGlidesGivesTheAnswerOfOneRun) {
  write_campaign("range.json",
                 "'kind': 'range', 'goal': 'glide', 'start': 63700000, 'count': 50000, 'unit_count': 7777");
  run_locally("range.json");
  expect_answer_of_one_run("glide", "63700000", "50000");
  EXPECT_EQ(status("range").at("total_excess"), "101");
  project({"export", "range", "--out", "answer"});
  EXPECT_THAT(folder_.read("answer/units.csv"),
              testing::AllOf(HasSubstr("best_glide,total_excess"), HasSubstr("63728127,613,101")));
}

TEST_F(Campaigns, ARangeOfGlidesNeedsLongSegmentsToDoWithOneCopy) {
  const std::string keys =
      "'kind': 'range', 'goal': 'glide', 'start': 1, 'count': '2^31', 'copies': 1, 'audit_segments': 2, ";
  write_campaign("range.json", keys + "'unit_count': '2^37'");
  EXPECT_THAT(run_to_end(project_command({"add", "range.json"})), exits(2, "a segment needs 2^30 starts"));
  write_campaign("range.json", keys + "'unit_count': '2^38'");
  project({"local", "range.json", "--device", "cpu"});
  project({"export", "range", "--unit", "1", "--out", "short"});
  EXPECT_EQ(Json::parse(folder_.read("short/unit.json")).at("segments"), 2);
}

TEST_F(Campaigns, ARangeGivesTheAnswerOfOneRunAlsoOnceExtended) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 5000, 'unit_count': 777, 'segments': 4");
  run_locally("range.json");
  expect_answer_of_one_run("delay", "1", "5000");

  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 11000, 'unit_minutes': 1, 'device': 50");
  project({"extend", "range.json"});
  run_locally("range");
  expect_answer_of_one_run("delay", "1", "11000");
  EXPECT_EQ(status("range").at("units").at("done"), 7 + 2);

  project({"export", "range", "--out", "tables"});
  EXPECT_THAT(folder_.read("tables/records.csv"), testing::StartsWith("start,delay\n10971,267\n6171,261\n"));
  EXPECT_THAT(folder_.read("tables/units.csv"), HasSubstr("\n1,1,778,done,703,170,"));
}

TEST_F(Campaigns, SoDoesAConvergeRangeWithUnitsInWhichNoStartCounts) {
  write_campaign("range.json", "'kind': 'range', 'goal': 'converge', 'start': '2^70', 'count': 24, 'unit_count': 1");
  run_locally("range.json");
  expect_answer_of_one_run("converge", "2^70", "24");
}

TEST_F(Campaigns, ALocalRunStopsOnASignalAndResumes) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 4e5, 'unit_count': 2e4");
  ChildProcess child{project_command({"local", "range.json", "--device", "host"})};
  child.wait_for_log("Unit 1 took");
  child.send_signal(SIGINT);
  EXPECT_THAT(child.wait(), exits(128 + SIGINT, "The same command resumes"));
  run_locally("range.json");
  expect_answer_of_one_run("delay", "1", "4e5");
}

TEST_F(Campaigns, ASweepRanksOnHeldOutDataAndExportsTheWinner) {
  write_sweep("'grid': {'optimizer': {'rate': [1e-6, 0.01, 1e-7]}, 'batch': [50]}, 'seeds': 2");
  run_locally("sweep.json");
  const Json sweep = status("sweep");
  EXPECT_EQ(sweep.at("measure"), "holdout_accuracy");
  const Json& board = sweep.at("leaderboard");
  ASSERT_EQ(board.size(), 6U);
  EXPECT_EQ(board[0].at("setting").at("optimizer.rate"), 0.01);
  EXPECT_GT(board[1].at("mean_over_seeds"), board[2].at("mean_over_seeds"));

  project({"export", "sweep", "--out", "best"});
  write_training_unit(1,
                      "'net': '3n', 'batch': 50, 'optimizer': {'name': 'adam', 'rate': 0.01}, 'data': {'holdout': 0.1, "
                      "'holdout_seed': 0}, 'seed': " +
                          board[0].at("setting").at("seed").dump());
  EXPECT_EQ((Words{folder_.read("best/result.json"), folder_.read("best/model.safetensors")}), unbroken_outputs());
}

TEST_F(Campaigns, ASweepKeepsItsTextAndVariesTheContext) {
  folder_.write("text", std::string(200, 'a'));
  write_campaign("sweep.json",
                 "'kind': 'sweep', 'grid': {'data.context': [4, 8], 'optimizer.clip': [0.1, 1]}, "
                 "'unit': {'data': {'text': 'text'}, 'net': 'embed4-res(attn2{causal})-256c1'}");
  project({"add", "sweep.json"});
  std::filesystem::remove(folder_ / "text");
  run_locally("sweep");
  EXPECT_EQ(status("sweep").at("leaderboard").size(), 4U);
  project({"export", "sweep", "--out", "best"});
  answer_of({"run", "best/unit.json", "--out", "again", "--device", "cpu"});
  answer_of({"compare", "best", "again"});
}

TEST_F(Campaigns, ASweepHoldsOutTheSameSamplesForEachSeedAndRefusesUnlikeMeasures) {
  write_training_unit(1, "'net': '3n'");
  answer_of({"run", "unit.json", "--out", "start", "--device", "host"});
  write_training_unit(1, "'net': '3n', 'init': 'start', 'optimizer': {'rate': 0}");
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'seeds': 3, 'measure': 'holdout_loss'");
  EXPECT_THAT(run_to_end(project_command({"local", "sweep.json", "--device", "host"})),
              testing::AllOf(exits(0), testing::Not(exits(0, "Warning"))));
  const Json board = status("sweep").at("leaderboard");
  EXPECT_EQ(board[0].at("figures").at("holdout_loss"), board[2].at("figures").at("holdout_loss"));

  for (const std::string grid :
       {"'loss.label_smoothing': [0, 0.1]", "'data.holdout': [0.1, 0.2]", "'data.holdout_seed': [1, 2]"}) {
    write_campaign(
        "other.json",
        fmt::format("'kind': 'sweep', 'name': 's{}', 'unit': 'unit.json', 'measure': 'holdout_loss', 'grid': {{{}}}",
                    grid.size(), grid));
    EXPECT_THAT(run_to_end(project_command({"add", "other.json"})), exits(2, "does not measure one thing")) << grid;
  }
}

TEST_F(Campaigns, FoldsGiveAMeanAndASpreadOfBestEpochsAndTheWinnerKnowsItsColumns) {
  std::string table = "colour,size,label\n";
  for (int i = 0; i < 30; ++i) table += fmt::format("{},{},{}\n", i % 3 == 0 ? "red" : "blue", i * 7 % 11, i % 2);
  folder_.write("table.csv", table);
  write_campaign("sweep.json",
                 "'kind': 'sweep', 'folds': 3, 'measure': 'holdout_loss', 'grid': {'optimizer.rate': [0.3, 0.1]}, "
                 "'unit': {'data': {'x': 'table.csv', 'stratify': true}, 'net': '2n', 'keep': 'best', 'epochs': 9}");
  run_locally("sweep.json");
  const Json board = status("sweep").at("leaderboard");
  ASSERT_EQ(board.size(), 6U);
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    const double loss = board[i].at("figures").at("holdout_loss");
    sum += loss;
    squares += loss * loss;
  }
  EXPECT_NEAR(board[0].at("mean_over_folds").get<double>(), sum / 3, 1e-9);
  EXPECT_NEAR(board[0].at("spread").get<double>(), std::sqrt((squares - sum * sum / 3) / 2), 1e-6);

  project({"export", "sweep", "--out", "best"});
  const Json result = Json::parse(folder_.read("best/result.json"));
  for (const Json& epoch : result.at("epochs"))
    EXPECT_GE(epoch.at("holdout_loss"), board[0].at("figures").at("holdout_loss"));
  EXPECT_THAT(folder_.read("best/leaderboard.csv"),
              testing::StartsWith("rank,unit,holdout_loss,mean_over_folds,spread,"));
  folder_.write("new.csv", "size,colour\n3,red\n");
  EXPECT_THAT(run_to_end(burro({"predict", "best", "new.csv", "--device", "host"})),
              testing::AllOf(exits(0), testing::Not(exits(0, "Warning"))));
}

TEST(Leaderboard, RanksASettingByItsMeanAndNotByItsLuckiestSeed) {
  std::vector<server::UnitRow> units;
  for (const auto& [rate, loss] : {std::pair{1, 0.1}, {1, 0.9}, {2, 0.4}, {2, 0.3}}) {
    units.push_back({.number = std::ssize(units) + 1,
                     .state = server::UnitState::kDone,
                     .label = {{"rate", rate}, {"seed", units.size()}},
                     .summary = {{"status", "done"}, {"figures", {{"loss", loss}}}}});
  }
  std::vector<std::int64_t> order;
  for (const server::UnitRow& unit : server::Leaderboard{units, "loss"}.leaders(4)) order.push_back(unit.number);
  EXPECT_THAT(order, testing::ElementsAre(4, 3, 1, 2));
}

TEST_F(Campaigns, ASweepRefusesChangedDataAndItsExportRunsAndSparesOtherRuns) {
  write_sweep("'grid': {'batch': [50]}");
  run_locally("sweep.json");
  project({"export", "sweep", "--out", "best"});
  answer_of({"run", "best/unit.json", "--out", "again", "--device", "host"});
  answer_of({"compare", "best", "again"});
  EXPECT_THAT(run_to_end(project_command({"export", "sweep", "--out", "again"})), exits(2, "would be overwritten"));

  std::string pixels = folder_.read("x");
  ++pixels.back();
  folder_.write("x", pixels);
  EXPECT_THAT(run_to_end(project_command({"extend", "sweep.json"})), exits(2, "has changed since the sweep began"));
  EXPECT_EQ(status("sweep").at("state"), "finished");
}

TEST_F(Campaigns, ADeviceThatIsCaughtComputingWronglyGetsNoOtherUnit) {
  write_campaign("range.json", "'kind': 'range', 'start': '2^71', 'count': 3e4, 'unit_count': 1e4");
  play_fault("flipped-bits");
  const Outcome outcome = run_to_end(project_command({"local", "range.json", "--device", test_device_name()}));
  EXPECT_THAT(outcome, testing::AllOf(exits(3, "unit 1 on"), testing::Not(exits(3, "unit 2 on"))));
}

TEST_F(Campaigns, ALargerSampleAddsOnlyTheNewTrialsAndNeedsNoOriginalFiles) {
  const std::string random =
      "'random': {'optimizer.rate': {'from': 1e-4, 'to': 0.1, 'log': true}, 'batch': {'from': 20, 'to': 90}}, ";
  write_sweep(random + "'trials': 2, 'measure': 'Test_Loss'");
  run_locally("sweep.json");
  write_sweep(random + "'trials': 3, 'measure': 'Test_Loss'");
  project({"extend", "sweep.json"});
  EXPECT_EQ(status("sweep").at("units").at("waiting"), 1);
  std::filesystem::remove(folder_ / "x");
  run_locally("sweep");
  const Json board = status("sweep").at("leaderboard");
  ASSERT_EQ(board.size(), 3U);
  EXPECT_LT(board[0].at("figures").at("test_loss"), board[2].at("figures").at("test_loss"));
  EXPECT_FALSE(board[0].at("figures").contains("holdout_loss"));
}

TEST_F(Campaigns, ASwarmTakesTheSameCourseWithAnyWorkersAndWhenLengthened) {
  const std::string swarm =
      "'swarm': {'optimizer.rate': {'from': 1e-6, 'to': 1, 'log': true}}, 'particles': 3, 'measure': 'holdout_loss', ";
  write_sweep(swarm + "'generations': 3, 'name': 'whole'");
  project({"local", "sweep.json", "--device", "host"});
  for (const char* generations : {"2", "3"}) {
    write_sweep(swarm + "'generations': " + generations);
    run_locally("sweep.json");
  }
  EXPECT_GT(status("sweep").at("units").at("done"), 6);
  EXPECT_EQ(status("sweep").at("leaderboard"), status("whole").at("leaderboard"));
}

TEST_F(Campaigns, UsersTextStaysTextInTheReportAndTheTables) {
  folder_.write("=<b>x", folder_.read("x"));
  write_sweep("'grid': {'data.x': ['=<b>x']}, 'name': 'My <Sweep>'");
  run_locally("sweep.json");
  project({"report"});
  project({"export", "my-sweep"});
  EXPECT_THAT(folder_.read("report.html"),
              testing::AllOf(HasSubstr("=&lt;b&gt;x"), Not(HasSubstr("<b>")), HasSubstr("<svg"),
                             Not(HasSubstr("<p></p>")), Not(HasSubstr("<script"))));
  EXPECT_THAT(folder_.read("my-sweep-export/leaderboard.csv"), HasSubstr(",'=<b>x,"));
}

TEST_F(Campaigns, TheReportHasASurfaceOfEachSettingsMeanOverTheNumbersThatVary) {
  write_sweep(
      "'grid': {'optimizer.rate': [0.01, 0.1], 'batch': [100, 500], 'epochs': [1], 'init': ['he']}, 'seeds': 2");
  run_locally("sweep.json");
  project({"report"});
  const std::string page = folder_.read("report.html");
  const std::size_t begin = page.find('{', page.find("data-surface="));
  const Json surface =
      Json::parse(boost::replace_all_copy(page.substr(begin, page.find('"', begin) - begin), "&quot;", "\""));
  EXPECT_EQ(surface.at("axes"), Json({"batch", "optimizer.rate"}));
  const Json best = status("sweep").at("leaderboard").at(0);
  EXPECT_EQ(surface.at("points").size(), 4U);
  EXPECT_THAT(surface.at("points"),
              testing::Contains(Json{best.at("setting").at("batch"), best.at("setting").at("optimizer.rate"),
                                     best.at("mean_over_seeds")}));
  EXPECT_THAT(page, testing::AllOf(HasSubstr("<script>"), Not(HasSubstr(" src="))));
}

TEST_F(Campaigns, ABadFileIsRefusedWithItsCauseAndAddsNothing) {
  const std::string range = "'kind': 'range', 'start': 1, 'count': 100";
  const std::string sweep = "'kind': 'sweep', 'unit': 'unit.json', ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {range, "\"unit_count\""},
      {range + ", 'unit_cout': 5", "did you mean \"unit_count\""},
      {range + ", 'unit_count': 5, 'unit_count': 6", "appears twice"},
      {range + ", 'unit_minutes': 5", "needs a \"device\""},
      {range + ", 'unit_count': 5, 'copies': 1", "needs \"audit_segments\""},
      {range + ", 'unit_count': 5, 'copies': 1, 'audit_segments': 2, 'goal': 'converge'", "the goal delay"},
      {range + ", 'unit_count': 5, 'copies': 1, 'audit_segments': 2, 'adaptive': true", "\"adaptive\" needs two"},
      {range + ", 'unit_count': 5, 'run_on': 'gpus'", "did you mean \"gpu\""},
      {range + ", 'unit_count': 5, 'priority': 0", "\"priority\""},
      {range + ", 'unit_count': 5, 'cpu_unit_count': 5", "must be smaller"},
      {range + ", 'unit_count': 5, 'cpu_unit_count': 2, 'run_on': 'gpu'", "\"run_on\": \"any\""},
      {"'kind': 'collatz'", "this is a unit"},
      {sweep + "'copies': 1", "two \"copies\""},
      {sweep + "'grid': {'batch': [8, 0]}", "the unit with batch 0"},
      {sweep + "'grid': {'optimizer.rat': [1]}", "did you mean \"rate\""},
      {sweep + "'grid': {'data.x': ['absent']}", "absent: No such file"},
      {sweep + "'measure': 'test_acuracy'", "did you mean \"test_accuracy\""},
      {sweep + "'random': {'batch': {'from': 1, 'to': 9}}", "\"trials\""},
      {sweep + "'seeds': 1000, 'random': {'batch': [1]}, 'trials': 1000", "the limit is 100000"},
      {sweep + "'swarm': {'optimizer.beta1': {'from': 0.5, 'to': 1}}", "beta1"}};
  for (const auto& [keys, cause] : cases) {
    write_campaign("bad.json", keys);
    const Outcome outcome = run_to_end(project_command({"add", "bad.json"}));
    EXPECT_THAT(outcome, testing::AllOf(exits(2, "bad.json: "), exits(2, cause))) << keys;
  }
  EXPECT_THAT(project({"status"}), HasSubstr("no campaign"));
}

TEST_F(Campaigns, TheExamplesCanBeAdded) {
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator{source_file("server_templates/examples")}) {
    EXPECT_THAT(project({"add", file}), HasSubstr("running, 0.0% done"));
  }
}

TEST_F(Campaigns, AddSaysHowManyHostsTheAuditsServeAndWhichDrawsAreEqual) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 1e9, 'unit_count': 1e6, 'audit_segments': 2");
  const Json capacity =
      Json::parse(project({"add", "range.json", "--json"})).at("campaigns").at(0).at("audit_capacity");
  EXPECT_DOUBLE_EQ(capacity.at("units_per_hour").get<double>() * capacity.at("seconds").get<double>(), 360);
  EXPECT_GT(capacity.at("cpu_cores"), capacity.at("h200_hosts"));
  EXPECT_THAT(project({"extend", "range.json"}), HasSubstr("hosts with an H200"));

  write_sweep("'random': {'batch': [50]}, 'trials': 3");
  EXPECT_THAT(run_to_end(project_command({"add", "sweep.json"})), exits(0, "Of the 3 settings, 2 repeat"));
}

class StoredCampaigns : public Campaigns {
 protected:
  void put_in_place(const std::string& name) const {
    std::filesystem::remove_all(folder_ / "campaigns");
    std::filesystem::copy(source_file("tests/formats/" + name), folder_ / "campaigns",
                          std::filesystem::copy_options::recursive);
  }

  // Fields may have been added since.
  void expect_stored_status() const {
    const Json now = Json::parse(project({"status", "--json"})).flatten();
    const Json then = Json::parse(folder_.read("campaigns/status.json")).flatten();
    for (const auto& field : then.items()) EXPECT_EQ(now.at(field.key()), field.value()) << field.key();
  }

  // All versions hold the same results.
  void expect_stored_outputs() const {
    for (const char* output : {"range/results/0/2/result.json", "swarm/results/0/1/model.safetensors"}) {
      const std::filesystem::path path = output;
      std::filesystem::remove_all(folder_ / "unit");
      project({"export", *path.begin(), "--unit", path.parent_path().filename(), "--out", "unit"});
      EXPECT_EQ(folder_.read("unit" / path.filename()),
                (ResultFile{source_file("tests/formats/campaigns_1") / path += ".gz", kMaxResultBytes}.read()));
    }
  }
};

TEST_F(StoredCampaigns, OfEachVersionOpenWholeAndCarryOn) {
  for (const char* name : {"campaigns_1", "campaigns_2", "campaigns_3"}) {
    put_in_place(name);
    expect_stored_status();
    expect_stored_outputs();
    EXPECT_FALSE(folder_.has("campaigns/range/results"));
    run_locally("range");
    expect_answer_of_one_run("delay", "1", "3000");
    run_locally("swarm");
    EXPECT_EQ(status("swarm").at("state"), "finished");
  }
}

TEST_F(StoredCampaigns, AMigrationKilledAtAnyStepLosesNothing) {
  const auto prepare = [&] {
    put_in_place("campaigns_1");
    return project_command({"status"});
  };
  const auto judge = [&](const Outcome& /*outcome*/) {
    expect_stored_status();
    expect_stored_outputs();
  };
  EXPECT_GT(at_each_file_operation("kill", "campaigns", prepare, judge), 15);
}

TEST_F(StoredCampaigns, AMigrationKeepsTheOldFilesIfOneIsDamaged) {
  put_in_place("campaigns_1");
  folder_.write("campaigns/range/results/0/1/result.json.gz", "\x1f\x8b\x08");
  EXPECT_THAT(run_to_end(project_command({"status"})), exits(0, "results/0/1/result.json.gz"));
  expect_stored_status();
  expect_stored_outputs();
  EXPECT_TRUE(folder_.has("campaigns/range/results/0/1/result.json.gz"));
}

}  // namespace
}  // namespace burro::test
