// Relayed sweeps, halving and rounds: on this machine, and with volunteers who forge, vanish and answer out of order.
#include <fmt/core.h>

#include <random>

#include "server/campaigns/sweep/halving.h"
#include "server/ledger.h"
#include "support/gzip.h"
#include "support/sha256.h"
#include "tests/harness/test_device.h"
#include "tests/harness/token_bytes.h"
#include "tests/server/boinc_fixture.h"
#include "workunits/data/formats/safetensors.h"
#include "workunits/result_file.h"

namespace burro::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kSmallNet = "'net': '4n-bn-relu-3n', 'batch': 100";  // 9 steps in an epoch, beside a holdout
constexpr const char* kRelay = "'kind': 'sweep', 'leg_steps': 7";
constexpr const char* kHalving =
    "'kind': 'sweep', 'halving': {'epochs': 1, 'factor': 2}, 'leg_steps': 12, 'measure': 'holdout_loss', "
    "'grid': {'optimizer.rate': [0.001, 0.03, 0.01, 1e30]}";
constexpr const char* kRounds = "'kind': 'rounds', 'workers': 2, 'leg_steps': 6";

template <typename Fixture>
class WithLegs : public Fixture {
 protected:
  WithLegs() { this->write_training_unit(3, kSmallNet); }

  void write(const std::string& name, const std::string& keys) const {
    this->write_campaign(name + ".json", "'unit': 'unit.json', " + keys);
  }

  void run_here(const std::string& name, const std::string& keys) const {
    write(name, keys);
    this->project({"local", name + ".json", "--device", "host", "--device", "cpu"});
  }

  [[nodiscard]] Words exported(const std::string& name) const {
    EXPECT_EQ(this->status(name).at("state"), "finished");
    this->project({"export", name});
    Words files;
    for (const char* file : {"/result.json", "/model.safetensors", "/leaderboard.csv", "/rounds.csv", "/legs.csv"}) {
      if (this->folder_.has(name + "-export" + file)) files.push_back(this->folder_.read(name + "-export" + file));
    }
    return files;
  }

  void expect_export_to_run_to_its_bytes(const std::string& folder) const {
    this->answer_of({"run", folder + "/unit.json", "--out", folder + "/again", "--device", "host"});
    EXPECT_EQ(this->folder_.read(folder + "/again/result.json"), this->folder_.read(folder + "/result.json"));
    this->answer_of({"check", folder + "/again"});
  }

  [[nodiscard]] std::int64_t stored_states_and_models(const std::string& name) const {
    server::SqliteFile store{this->folder_ / ("campaigns/" + name + "/results.sqlite"), 99};
    return store.number("SELECT count(*) FROM outputs WHERE name = 'model.safetensors'");
  }
};

using LocalLegs = WithLegs<ProjectTest>;

TEST_F(LocalLegs, ARelayedSweepHasTheBytesAndTheRanksOfAPlainOneAndKeepsOnlyModels) {
  write_training_unit(3, std::string{kSmallNet} + ", 'keep': 'best', 'data': {'holdout': 0.1}");
  const std::string grid = "'kind': 'sweep', 'seeds': 2, 'grid': {'optimizer.rate': [0.001, 1e30, 0.1]}";
  run_here("plain", grid);
  run_here("relayed", grid + ", 'leg_steps': 4");
  EXPECT_EQ(exported("relayed").at(0), exported("plain").at(0));
  EXPECT_TRUE(exported("relayed").at(1) == exported("plain").at(1));
  for (std::size_t rank = 0; rank < 6; ++rank)
    EXPECT_EQ(status("relayed").at("leaderboard").at(rank).at("unit"),
              status("plain").at("leaderboard").at(rank).at("unit"));
  EXPECT_EQ(stored_states_and_models("relayed"), 6);
  project({"export", "relayed", "--unit", "2"});
  expect_export_to_run_to_its_bytes("relayed-2");

  run_here("relayed", "'kind': 'sweep', 'seeds': 3, 'grid': {'optimizer.rate': [0.001, 1e30, 0.1]}, 'leg_steps': 4");
  EXPECT_THAT(status("relayed").at("leaderboard"), SizeIs(9));
  write("relayed", grid + ", 'leg_steps': 5");
  EXPECT_THAT(run_to_end(project_command({"extend", "relayed.json"})), exits(2, R"("leg_steps" has changed)"));
}

TEST_F(LocalLegs, ASwarmTakesTheSameCourseInLegs) {
  const std::string swarm =
      "'kind': 'sweep', 'swarm': {'optimizer.rate': {'from': 1e-4, 'to': 1, 'log': true}}, 'particles': 2, "
      "'generations': 3";
  run_here("plain", swarm);
  run_here("relayed", swarm + ", 'leg_steps': 10");
  EXPECT_EQ(exported("relayed").at(0), exported("plain").at(0));
}

TEST_F(LocalLegs, HalvingKeepsTheBestOfEachRungAndRanksByTheEpochsReached) {
  run_here("halved", kHalving);
  Words rows;
  const Json halved = status("halved");
  for (const Json& run : halved.at("leaderboard"))
    rows.push_back(
        fmt::format("{} {} {}", run.at("unit").dump(), run.at("epochs").dump(), run.at("status").get<std::string>()));
  EXPECT_THAT(rows, testing::ElementsAre("2 3 done", "3 2 stopped", "1 1 stopped", "4 0 diverged"));
  EXPECT_EQ(halved.at("steps_without_halving"), 4 * 27);
  EXPECT_THAT(exported("halved"), SizeIs(3));
  expect_export_to_run_to_its_bytes("halved-export");
  EXPECT_EQ(stored_states_and_models("halved"), 2);
  EXPECT_THAT(run_to_end(project_command({"export", "halved", "--unit", "1"})), exits(2, "halving stopped run 1"));
  write("halved", std::string{kHalving} + ", 'seeds': 2");
  EXPECT_THAT(run_to_end(project_command({"extend", "halved.json"})), exits(2, "depend on all the others"));
}

TEST_F(LocalLegs, InHalvingARunThatHasEndedTakesNoPlaceButCountsInItsSettingsMean) {
  write("short", "'kind': 'sweep', 'halving': {}, 'measure': 'holdout_loss', 'grid': {'epochs': [1, 3, 4]}");
  EXPECT_THAT(run_to_end(project_command({"local", "short.json", "--device", "host"})),
              exits(2, "differ in their epochs"));

  const auto run = [](std::int64_t number, int batch, const char* status, double loss) {
    return server::UnitRow{.number = number,
                           .state = server::UnitState::kDone,
                           .label = {{"batch", batch}, {"seed", number}},
                           .summary = {{"status", status}, {"figures", {{"loss", loss}}}}};
  };
  EXPECT_THAT(server::Halving{}.survivors(
                  {run(1, 8, "done", 9), run(2, 8, "paused", 1), run(3, 9, "done", 4), run(4, 9, "paused", 4)}, "loss"),
              testing::ElementsAre(4));
}

// With plain SGD, the mean of the workers' steps is the step of their batches together.
TEST_F(LocalLegs, RoundsOfOneStepAreOneMachineWithTheWorkersBatchesTogether) {
  const std::string keys =
      "'net': '3n', 'optimizer': {'rate': 0.5}, 'schedule': null, 'shuffle': false, 'data': {'holdout': 0.1}";
  write_training_unit(1, keys + ", 'batch': 50");
  run_here("rounds", "'kind': 'rounds', 'workers': 3, 'leg_steps': 1, 'outer': {'momentum': 0}, 'pack': false");
  const Words files = exported("rounds");
  write_training_unit(1, keys + ", 'batch': 150");
  const Words alone = unbroken_outputs();
  const ModelFile merged = parse_safetensors(files.at(1), "merged");
  for (const auto& [name, tensor] : parse_safetensors(alone.at(1), "alone").tensors)
    EXPECT_THAT(merged.tensors.at(name).values, testing::Pointwise(testing::FloatNear(2e-3F), tensor.values));
  const Json figures = status("rounds").at("latest_rounds").at(0).at("figures");
  for (const char* key : {"holdout_loss", "test_loss"})
    EXPECT_NEAR(figures.at(key).get<double>(), Json::parse(alone.at(0)).at("epochs").at(0).at(key).get<double>(), 0.01);
}

TEST_F(LocalLegs, RoundsGiveOneModelOnAnyDevicesAndEachLegCanBeRepeatedFromTheRecord) {
  write_training_unit(1);
  const std::string keys = "'kind': 'rounds', 'workers': 2, 'leg_steps': 10";
  run_here("rounds", keys);
  write("other", keys + ", 'keep_states': false");
  project({"local", "other.json", "--device", test_device_name()});
  EXPECT_TRUE(exported("rounds") == exported("other"));
  EXPECT_EQ(stored_states_and_models("rounds"), 5);
  EXPECT_EQ(stored_states_and_models("other"), 3);
  EXPECT_EQ(status("rounds").at("scored_samples"), 16);
  answer_of({"predict", "rounds-export/model.safetensors", "test_x", "--device", "host"});

  project({"export", "rounds", "--unit", "3"});
  expect_export_to_run_to_its_bytes("rounds-3");
  EXPECT_THAT(folder_.read("rounds-export/legs.csv"),
              testing::ContainsRegex("\n3,2,0,10,20,16,paused,[^\n]*," +
                                     sha256(folder_.read("rounds-3/again/model.safetensors"))));
  project({"report"});
  EXPECT_THAT(folder_.read("report.html"), HasSubstr("Latest rounds"));
}

TEST_F(LocalLegs, ADivergedWorkerIsLeftOutAndARoundOfOnlySuchEndsTheCampaign) {
  std::string table = "a,label\n";
  for (int row = 0; row < 40; ++row) table += fmt::format("{},{}\n", row == 20 ? 1e11 : row % 7, row % 2);
  folder_.write("table.csv", table);
  write_training_unit(2,
                      "'data': {'x': 'table.csv', 'y': null, 'test_x': null, 'test_y': null, 'standardize': false, "
                      "'label': 'label'}, 'net': '1n', 'loss': 'l2', 'batch': 20");
  run_here("one", "'kind': 'rounds', 'workers': 2, 'leg_steps': 1");
  EXPECT_EQ(status("one").at("diverged"), false);
  EXPECT_THAT(status("one").at("latest_rounds").at(0).at("diverged_workers"), SizeIs(1));

  write_training_unit(9, kDivergesInEpochTwo);
  run_here("all", "'kind': 'rounds', 'workers': 2, 'leg_steps': 20");
  EXPECT_EQ(status("all").at("diverged"), true);
  EXPECT_THAT(project({"status", "all"}), HasSubstr("; the model is that after step"));
  EXPECT_THAT(run_to_end(project_command({"export", "all"})), exits(0, "all diverged in round"));

  write_training_unit(1, "'net': '8n-8n-8n-3n', 'optimizer': {'rate': 1e14}, 'batch': 500");
  run_here("last", "'kind': 'rounds', 'workers': 2, 'leg_steps': 1");
  EXPECT_THAT(project({"status", "last"}), HasSubstr("after step 1, and its outputs are not finite"));
}

TEST_F(LocalLegs, MinutesGiveTheStepsAndAddWarnsOfALegThatIsMostlyTransfer) {
  write("long", "'kind': 'rounds', 'workers': 2, 'leg_minutes': 0.5, 'device': 10");
  EXPECT_THAT(run_to_end(project_command({"add", "long.json"})),
              testing::AllOf(exits(0), testing::Not(exits(0, "Warning"))));
  EXPECT_EQ(status("long").at("leg").at("steps"), 3);
  write("short", kRelay);
  EXPECT_THAT(run_to_end(project_command({"add", "short.json"})), exits(0, "to transfer"));
  for (const auto& [keys, cause] :
       {std::pair{"'kind': 'sweep', 'leg_minutes': 1", R"(needs a "device")"},
        {"'kind': 'rounds', 'workers': 2", R"(need "leg_steps")"},
        {"'kind': 'rounds', 'leg_steps': 2", R"("workers" is missing)"},
        {"'kind': 'rounds', 'workers': 901, 'leg_steps': 2", "need as many training samples"},
        {"'kind': 'rounds', 'workers': 2, 'leg_steps': 2, 'copies': 1", R"(two "copies")"},
        {"'kind': 'sweep', 'halving': {'factor': 1}", "factor"}}) {
    write("bad", keys);
    EXPECT_THAT(run_to_end(project_command({"add", "bad.json"})), exits(2, cause));
  }
}

class VolunteersLegs : public WithLegs<BoincTest>, public testing::WithParamInterface<std::string> {
 protected:
  VolunteersLegs() {
    write("relay", GetParam());
    project({"add", "relay.json"});
  }

  // Answers the jobs in a shuffled order, for so many rounds of the feed or until there are none.
  void work(int user, int rounds = 20) {
    for (std::vector<Job> jobs; rounds-- > 0 && !(jobs = feed(9)).empty();) {
      std::shuffle(jobs.begin(), jobs.end(), random_);
      for (const Job& job : jobs) finish(job, user);
    }
  }

  // It changes the state as a cheat would who passes every check.
  [[nodiscard]] Words forge(const Job& job, int user) const {
    Words uploads = hand_in(job, user);
    ModelFile state = read_safetensors(uploads.at(1));
    state.tensors.at("trained").values.front() = 1;
    Json result = parse_result(ResultFile{uploads.at(0), kMaxResultBytes}.read());
    result["model"] = safetensors_digest(state);
    folder_.write(uploads.at(0), gzipped(result_text(result.at("unit"), result)));
    folder_.write(uploads.at(1), gzipped(safetensors_bytes(state)));
    return uploads;
  }

  void expect_bytes_of_a_local_run() const {
    run_here("here", GetParam());
    EXPECT_TRUE(exported("relay") == exported("here"));
  }

  std::mt19937 random_;
};

constexpr std::array kNamesOfCases{"Relay", "Halving", "Rounds", "RoundsWithoutStates"};
INSTANTIATE_TEST_SUITE_P(, VolunteersLegs,
                         testing::Values(kRelay, kHalving, kRounds, std::string{kRounds} + ", 'keep_states': false"),
                         [](const auto& test) { return kNamesOfCases.at(test.index); });

TEST_P(VolunteersLegs, AForgeryIsToldApartAndALostLegGetsAnotherJobEarly) {
  work(1, 1);
  const std::vector<Job> jobs = feed(9);
  EXPECT_THAT(values_in("input_template", "//file_info[not(sticky) and not(no_delete)]/number"), SizeIs(2));
  const Words forged = forge(jobs.at(0), 7);
  const Words honest = hand_in(jobs.at(0), 2);
  EXPECT_THAT(run_to_end(script("compare", forged, honest)),
              testing::AllOf(exits(1, "they part in "), exits(1, "steps ")));
  sql("DELETE FROM result WHERE userid = 7; UPDATE workunit SET need_validate = 0");
  for (std::size_t i = 1; i < jobs.size(); ++i) finish(jobs[i]);

  // The first copy's partner never answers. The legs before took 100 s, and this one has at most a third more steps.
  sql("INSERT INTO result(workunitid, server_state) SELECT id, 4 FROM workunit WHERE assimilate_state = 0");
  const auto after = [&](int seconds) {
    sql(fmt::format("UPDATE result SET sent_time = UNIX_TIMESTAMP() - {}", seconds));
    server::Ledger ledger{folder_ / "campaigns/campaigns.sqlite"};
    ledger.file().run("UPDATE units SET out_since = 0");
    ledger.file().run("UPDATE units SET checksum = " + ledger.file().checksum_of("units"));
    return feed(9);
  };
  EXPECT_THAT(after(120), IsEmpty());
  const std::vector<Job> hurried = after(210);
  ASSERT_THAT(hurried, SizeIs(1));
  EXPECT_EQ(hurried[0].unit(), jobs[0].unit());
  finish(hurried[0], 3);
  work(1);
  assimilate(jobs[0], honest);
  expect_bytes_of_a_local_run();
}

TEST_P(VolunteersLegs, AllThatFollowedFromADistrustedUsersForgeryIsDoneAgain) {
  work(1, 1);
  for (const Job& job : feed(9))
    job.unit() % 2 == 0 && job.unit() < 3'000'000 ? assimilate(job, forge(job, 7)) : finish(job);
  work(1);
  EXPECT_EQ(status("relay").at("state"), "finished");
  EXPECT_THAT(project({"distrust", "7"}), HasSubstr("relay: 1 of its units"));
  work(2);
  expect_bytes_of_a_local_run();
}

TEST_P(VolunteersLegs, ALedgerFromABackupCatchesUpThoughTheStatesAreGone) {
  project({"backup", "monday"});
  work(1, 2);
  project({"restore", "monday"});
  const std::size_t made = all_jobs().size();
  work(2);
  EXPECT_EQ(all_jobs().size(), status("relay").at("units").at("done").get<std::size_t>())
      << made << " were made before";
  expect_bytes_of_a_local_run();
}

using StagedLegs = WithLegs<BoincTest>;

TEST_F(StagedLegs, AStateWhoseJobWasNeverMadeLeavesTheDownloadFolder) {
  write("rounds", kRounds);
  EXPECT_THAT(run_to_end(project_command({"add", "rounds.json"})), exits(0, "<next_rpc_delay>"));
  std::filesystem::rename(folder_ / "bin/create_work", folder_ / "create_work");
  std::filesystem::create_symlink("/bin/false", folder_ / "bin/create_work");
  EXPECT_NE(run_to_end(script("feed", {})).status, 0);
  std::filesystem::rename(folder_ / "create_work", folder_ / "bin/create_work");
  const auto offered_states = [&] {
    const std::filesystem::directory_iterator files{folder_ / "download"};
    return std::count_if(begin(files), end(files),
                         [](const auto& file) { return file.path().string().ends_with(".safetensors.gz"); });
  };
  EXPECT_THAT(feed(9), SizeIs(2));
  EXPECT_EQ(offered_states(), 4);
  for (const auto& note : std::filesystem::directory_iterator{folder_ / "campaigns/_outbox/staged"})
    last_write_time(note, note.last_write_time() - std::chrono::hours{1});
  feed(9);
  EXPECT_EQ(offered_states(), 2);
}

// Each volunteer gets only the files of the job.
TEST_F(StagedLegs, ALegGetsOnlyTheShardsThatItReads) {
  std::minstd_rand random;
  for (int shard = 0; shard < 8; ++shard) {
    std::vector<std::int64_t> tokens(200);
    for (std::int64_t& token : tokens) token = static_cast<std::int64_t>(random() % 16);
    folder_.write("shard" + std::to_string(shard), llmc_shard(tokens, 2));
  }
  folder_.write("unit.json", R"({"data": {"tokens": "shard[0-6]", "holdout_tokens": "shard7", "context": 4},
                                 "net": "embed4-16c1", "batch": 8, "shuffle": false})");
  for (const auto& [name, keys] : {std::pair{"relay", "'kind': 'sweep', 'leg_steps': 15"},
                                   {"rounds", "'kind': 'rounds', 'workers': 3, 'leg_steps': 8"}}) {
    write(name, keys);
    project({"add", std::string{name} + ".json"});
    for (std::vector<Job> jobs; !(jobs = feed(9)).empty();) {
      for (const Job& job : jobs) {
        const auto is_shard = [](const std::string& file) { return file.ends_with(".bin"); };
        EXPECT_THAT(std::ranges::count_if(job.files, is_shard), testing::AllOf(testing::Gt(0), testing::Le(4)));
        finish(job);
      }
    }
    run_here(std::string{name} + "-here", keys);
    EXPECT_TRUE(exported(name) == exported(std::string{name} + "-here"));
  }
}

using KilledLegs = WithLegs<ProjectTest>;

TEST_F(KilledLegs, AKillAtAnyWriteToTheLedgerOrTheStoreChangesNoByte) {
  write_training_unit(1, "'net': '3n', 'batch': 500, 'data': {'test_x': null, 'test_y': null}");
  for (const std::string keys :
       {"'kind': 'rounds', 'workers': 1, 'leg_steps': 1, 'keep_states': false", "'kind': 'sweep', 'leg_steps': 1"}) {
    for (const char* name : {"campaigns", "killed-export"}) std::filesystem::remove_all(folder_ / name);
    run_here("killed", keys);
    const Words unbroken = exported("killed");
    const auto prepare = [&] {
      std::filesystem::remove_all(folder_ / "campaigns");
      return project_command({"local", "killed.json", "--device", "host"});
    };
    const auto judge = [&](const Outcome& /*outcome*/) {
      project({"local", "killed.json", "--device", "host"});
      EXPECT_TRUE(exported("killed") == unbroken);
      for (const auto& entry : std::filesystem::directory_iterator{folder_ / "campaigns/killed/work"})
        EXPECT_FALSE(entry.is_directory());
    };
    EXPECT_GT(at_each_file_operation("kill", "campaigns", prepare, judge), 50);
  }
}

}  // namespace
}  // namespace burro::test
