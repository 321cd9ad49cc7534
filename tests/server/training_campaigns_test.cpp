// What sweeps and rounds rank by, what they store, and how they treat their files and those of an earlier release.
#include <fmt/core.h>

#include "server/sqlite_file.h"
#include "tests/harness/paths.h"
#include "tests/server/project_fixture.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {
namespace {

using testing::HasSubstr;

class TrainingCampaigns : public ProjectTest {
 protected:
  TrainingCampaigns() { write_table(24); }

  void write_table(int rows) const {
    std::string table = "a,b,label\n";
    for (int row = 0; row < rows; ++row) table += fmt::format("{},{},{}\n", row % 7, row % 5, row % 7 / 4);
    folder_.write("t.csv", table);
  }

  // `unit` has the keys beside its data.
  void write(const std::string& name, const std::string& keys, const std::string& unit = "'net': '2n'") const {
    write_campaign(name + ".json",
                   fmt::format("{}, 'unit': {{'data': {{'x': 't.csv', 'holdout': 0.25}}, {}}}", keys, unit));
  }

  void run_here(const std::string& file) const { project({"local", file, "--device", "host"}); }

  [[nodiscard]] std::string exported_result(const std::string& name) const {
    project({"export", name, "--out", name + "-export"});
    return folder_.read(name + "-export/result.json");
  }

  void expect_to_repeat(const std::string& exported) const {
    EXPECT_EQ(answer_of({"run", exported + "/unit.json", "--out", exported + "-again", "--device", "host", "--json"}),
              folder_.read(exported + "/result.json"));
  }
};

// The release added these three. Their units are now corrected or refused.
TEST_F(TrainingCampaigns, OfTheFirstEditionEndAsTheyBegan) {
  remove(folder_ / "t.csv");
  copy(source_file("tests/formats/first_edition"), folder_.path(), std::filesystem::copy_options::recursive);
  copy(source_file("tests/formats/train_round_1"), folder_ / "kept");
  for (const auto& [name, file, result] : {std::array{"relay", "relay.json", "relay.result"},
                                           {"swarm", "swarm.json", "swarm.result"},
                                           {"campaign", "kept/campaign.json", "kept/result_of_campaign.json"}}) {
    project({"local", file, "--device", "cpu:1"});
    EXPECT_EQ(exported_result(name), folder_.read(result));
    expect_to_repeat(std::string{name} + "-export");
  }
  folder_.write("again.json", folder_.read("swarm.json"));
  EXPECT_THAT(run_to_end(project_command({"add", "again.json"})), exits(2, "outlasts the run"));
}

TEST_F(TrainingCampaigns, RankALanguageModelByItsLoss) {
  folder_.write("text", "the quick brown fox jumps over the lazy dog, and then over the other dog too");
  write_campaign(
      "text.json",
      "'kind': 'sweep', 'seeds': 2, 'unit': {'data': {'text': 'text', 'context': 4}, 'net': 'embed2-128c1'}");
  project({"add", "text.json"});
  EXPECT_EQ(status("text").at("measure"), "holdout_loss");
}

TEST_F(TrainingCampaigns, VaryNumbersAndWordsInsideTheNetdef) {
  const std::string unit = "'net': '<Depth>*(<6 * width / depth>n-<kind>)-drop<p>-2n'";
  write("nets",
        "'kind': 'sweep', 'grid': {'net': {'depth': [2], 'kind': ['tanh']}}, 'trials': 1, "
        "'random': {'net.width': {'from': 3, 'to': 40, 'log': true}, 'net.p': {'from': 0, 'to': 1}}",
        unit);
  run_here("nets.json");
  const Json setting = status("nets").at("leaderboard").at(0).at("setting");
  ASSERT_TRUE(setting.at("net.width").is_number_integer());
  EXPECT_EQ(Json::parse(exported_result("nets")).at("unit").at("net"),
            fmt::format("{0}n-tanh-{0}n-tanh-drop{{p={1}}}-2n", 3 * setting.at("net.width").get<int>(),
                        setting.at("net.p").get<double>()));

  for (const auto& [net, fault] : {std::pair{"<width>n-<wide>n", R"(give "net.wide" its values)"},
                                   {"2n", R"(has no "<width>")"},
                                   {"<width/4>n", "4 does not divide 6"},
                                   {"<width/0>n", "0 does not divide 6"},
                                   {"<width*>n", "its values"},
                                   {"<4000000000*width>n", "too large"},
                                   {"<width", "without its >"}}) {
    write("bad", "'kind': 'sweep', 'grid': {'net.width': [6]}", fmt::format("'net': '{}'", net));
    EXPECT_THAT(run_to_end(project_command({"add", "bad.json"})), exits(2, fault));
  }
}

TEST_F(TrainingCampaigns, HalveByAucEverySoManySteps) {
  write("auc",
        "'kind': 'sweep', 'measure': 'holdout_auc', 'halving': {'factor': 2}, 'grid': {'optimizer.rate': [1e-9, 0.2]}",
        "'net': '2n', 'batch': 4, 'steps': 30, 'epoch_steps': 15");
  run_here("auc.json");
  const Json board = status("auc").at("leaderboard");
  EXPECT_GT(board.at(0).at("figures").at("holdout_auc"), board.at(1).at("figures").at("holdout_auc"));
  EXPECT_EQ(board.at(1).at("status"), "stopped");
  static_cast<void>(exported_result("auc"));
  expect_to_repeat("auc-export");
  project({"report"});
}

TEST_F(TrainingCampaigns, PackedRoundsUploadUnderTwoBytesAndLearnAsWell) {
  std::vector<double> losses;
  for (const std::string packs : {"false", "true"}) {
    write(packs, "'kind': 'rounds', 'workers': 2, 'leg_steps': 3, 'pack': " + packs,
          "'net': '32n-tanh-16n', 'batch': 9, 'steps': 12, 'optimizer': {'name': 'adam', 'rate': 0.002}");
    run_here(packs + ".json");
    losses.push_back(status(packs).at("latest_rounds").at(0).at("figures").at("holdout_loss"));
  }
  EXPECT_NEAR(losses[1], losses[0], 0.03 * losses[0]);
  EXPECT_LT(losses[1], 0.8 * std::log(16));
  EXPECT_LT(status("true").at("leg").at("upload_bytes"), 2 * (3 * 32 + 33 * 16));
}

TEST_F(TrainingCampaigns, RefuseToRankDenoisersOfUnlikeNoise) {
  write_training_unit(1, "'loss': 'l2', 'data': {'y': null, 'test_y': null}");
  write_campaign("noise.json",
                 "'kind': 'sweep', 'unit': 'unit.json', 'grid': {'net': ['noise0.1-1c1', 'noise0.3-1c1']}");
  EXPECT_THAT(run_to_end(project_command({"add", "noise.json"})), exits(2, R"(differ in "noise")"));
}

TEST_F(TrainingCampaigns, ASwarmGoesOnPastASettingThatIsRefused) {
  write("swarm",
        "'kind': 'sweep', 'particles': 2, 'generations': 4, 'seed': 1, 'measure': 'holdout_loss', "
        "'swarm': {'steps': {'from': 10, 'to': 20}, 'schedule.warmup': {'from': 10, 'to': 20}}",
        "'net': '2n', 'optimizer': {'rate': 30}");
  EXPECT_THAT(run_to_end(project_command({"local", "swarm.json", "--device", "host"})),
              exits(0, "The swarm goes on without it"));
  EXPECT_EQ(status("swarm").at("state"), "finished");
}

TEST_F(TrainingCampaigns, NoticeChangedDataButDoNotNeedTheOriginal) {
  for (const auto& [name, keys] :
       {std::pair{"grid", "'kind': 'sweep', 'seeds': 2"},
        {"swarm", "'kind': 'sweep', 'swarm': {'optimizer.rate': {'from': 0.01, 'to': 0.1}}, 'particles': 2"},
        {"rounds", "'kind': 'rounds', 'workers': 2, 'leg_steps': 1"}}) {
    SCOPED_TRACE(name);
    const std::string file = std::string{name} + ".json";
    write_table(24);
    write(name, keys);
    project({"add", file});
    write(name, std::string{keys} + ", 'priority': 7");
    write_table(20);
    EXPECT_THAT(run_to_end(project_command({"extend", file})), exits(2, "change"));
    remove(folder_ / "t.csv");
    project({"extend", file});
    EXPECT_THAT(status(name).dump(), HasSubstr(R"("priority":7)"));
  }
}

TEST_F(TrainingCampaigns, ARelayStoresEachEpochOnceAndExportsEachLegWhole) {
  const auto stored_bytes = [&](const std::string& name, int epochs) {
    write(name, "'kind': 'sweep', 'leg_steps': 1", fmt::format("'net': '2n', 'keep': 'best', 'epochs': {}", epochs));
    run_here(name + ".json");
    return server::SqliteFile{folder_ / ("campaigns/" + name + "/results.sqlite"), 99}.number(
        "SELECT sum(length(bytes)) FROM outputs");
  };
  EXPECT_LT(2 * stored_bytes("long", 48), 9 * stored_bytes("short", 12));
  project({"export", "short", "--unit", "1000007", "--out", "leg"});
  const Json epochs = Json::parse(exported_result("short")).at("epochs");
  EXPECT_EQ(Json::parse(folder_.read("leg/result.json")).at("epochs"),
            Json(std::vector(epochs.begin(), epochs.begin() + 7)));
  expect_to_repeat("short-export");
}

// The one channel that the norm gets is a linear function of the table, so its true mean can be worked out.
TEST_F(TrainingCampaigns, TheModelOfRoundsHasTheRunningStatisticsOfItsOwnWeights) {
  folder_.write(
      "t.csv", "a,label\n" + [] {
        std::string rows;
        for (int row = 0; row < 80; ++row) rows += fmt::format("{},{}\n", 5 + 0.001 * (row % 9), row % 9 / 5);
        return rows;
      }());
  write("rounds", "'kind': 'rounds', 'workers': 2, 'leg_steps': 40",
        "'net': '1n-bn-2n', 'batch': 10, 'steps': 80, 'optimizer': {'rate': 0.01, 'weight_decay': 1}");
  run_here("rounds.json");
  static_cast<void>(exported_result("rounds"));
  const ModelFile model = read_safetensors(folder_ / "rounds-export/model.safetensors");
  const auto value = [&](const char* name) { return model.tensors.at(name).values.front(); };
  EXPECT_NEAR(value("bn1.running_mean"), 5.004 * value("dense1.weight") + value("dense1.bias"), 0.002);
  expect_to_repeat("rounds-export");
}

}  // namespace
}  // namespace burro::test
