// Whatever the disk does, and whenever the process dies, the next run gives the bytes of an unbroken one.
#include <csignal>
#include <cstdlib>
#include <map>
#include <random>
#include <thread>

#include "support/log.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"
#include "worker/kinds.h"
#include "worker/run/run.h"
#include "worker/terminal/terminal_host.h"

namespace burro::test {
namespace {

class BadDisks : public TrainingProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  BadDisks() {
    if (GetParam() == "train") {
      write_training_unit(1, "'net': '3n', 'batch': 500");
    } else {
      write_unit("delay", "2^71", "3000", 4);
    }
  }

  [[nodiscard]] static bool is_search() {
    return GetParam() == "delay" || GetParam() == "glide" || GetParam() == "verify";
  }

  [[nodiscard]] Words all_outputs() const { return is_search() ? Words{folder_.read("out/result.json")} : outputs(); }

  void empty_the_folder() const {
    std::filesystem::remove_all(folder_ / "out");
    create_directory(folder_ / "out");
  }
};

INSTANTIATE_TEST_SUITE_P(, BadDisks, testing::Values("delay", "train"), [](const auto& kind) { return kind.param; });

TEST_P(BadDisks, EachFileOperationMayFailOrMeetAPowerCut) {
  ASSERT_THAT(run_to_end(burro_run("host")), exits(0));
  const Words expected = all_outputs();
  for (const std::string fault : {"fail", "full", "lose-bytes", "lose-all"}) {
    const auto prepare = [&] {
      empty_the_folder();
      return burro_run("host", {"--checkpoint-every", "0"});
    };
    const auto judge = [&](const Outcome& outcome) {
      EXPECT_THAT(outcome, testing::AnyOf(exits(0), exits(-SIGKILL), exits(3, "out")));
      const Outcome resumed = run_to_end(burro_run("host"));
      EXPECT_THAT(resumed, exits(0));
      EXPECT_THAT(resumed.err, testing::Not(testing::HasSubstr("damaged")));
      EXPECT_TRUE(all_outputs() == expected);
    };
    EXPECT_GT(at_each_file_operation(fault, "out", prepare, judge), 10);
  }
}

// In this process, since there are thousands of cases.
TEST_P(BadDisks, ACheckpointMayBeCutOrAlteredAtAnyByte) {
  if (GetParam() == "train")
    write_training_unit(
        1, "'net': 'gap-3n', 'batch': 8, 'epochs': null, 'steps': 2, 'data': {'test_x': null, 'test_y': null}");
  if (GetParam() == "delay") write_unit("delay", "2^71", "300", 2);
  const std::unique_ptr<Unit> unit = load_unit(folder_ / "unit.json");
  TerminalHost host{folder_ / "out", Seconds{0}};
  log::set_editor([](std::string_view, log::Line) { return std::nullopt; });
  const auto result = [&] {
    burro::Run run{*unit, "unit", host, burro::Run::Reuse::kCheckpoint};
    Target twin;
    run.work(twin, exit_after_hang);
    return run.result();
  };
  const std::optional<std::string> expected = result();
  const std::string whole = folder_.read("out/checkpoint");
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string altered = whole;
    altered[i] = static_cast<char>(altered[i] ^ 1 << i % 8);
    for (const std::string& damaged : {altered, whole.substr(0, i)}) {
      empty_the_folder();
      folder_.write("out/checkpoint", damaged);
      ASSERT_EQ(result(), expected) << "at byte " << i;
    }
  }
}

class RandomKills : public BadDisks {
 protected:
  // Gives the device.
  [[nodiscard]] std::string write_long_unit() const {
    const std::map<std::string, std::string> nets{
        {"train", ""},
        {"branches", "'net': '4c3z-pos-res(ln-attn2)-cat(|gn2-gelu)-gap-3n'"},
        {"bytes", "'net': '8c3z-relu-16c3z-relu-16n-relu-3n', 'arithmetic': 2"},
        {"halves", "'net': '8c1-res(rms-attn2{rope,kv=1})-gap-3n', 'arithmetic': 3, 'optimizer': 'muon'"},
        {"signal", "'net': '4c1-fftconv8-relu-3n', 'class_scores': true"},
        {"leg", "'net': '8c3z-relu-16c3z-relu-3n', 'leg': {'until': 700}"}};
    if (is_search()) write_unit(GetParam(), "2^71", GetParam() == "delay" ? "1e8" : "5e9", 300);
    if (!is_search()) write_training_unit(12, nets.at(GetParam()));
    return GetParam() == "delay" || GetParam() == "train" ? test_device_name() : "cpu";
  }
};

INSTANTIATE_TEST_SUITE_P(, RandomKills,
                         testing::Values("delay", "glide", "verify", "train", "branches", "bytes", "halves", "signal",
                                         "leg"),
                         [](const auto& kind) { return kind.param; });

// BURRO_TEST_KILLS asks for more.
TEST_P(RandomKills, LoseNoSavedWorkAndChangeNothing) {
  const char* wanted = std::getenv("BURRO_TEST_KILLS");
  const int kills = wanted != nullptr ? std::stoi(wanted) : 8;
  const std::string device = write_long_unit();
  ASSERT_THAT(run_to_end(burro_run(device)), exits(0));
  const Words expected = all_outputs();
  std::mt19937 random{7};
  for (int killed = 0; killed < kills && !HasFailure();) {
    empty_the_folder();
    for (int status = -SIGKILL; status == -SIGKILL;) {
      const bool had_checkpoint = folder_.has("out/checkpoint") || folder_.has("out/checkpoint.previous");
      ChildProcess process{burro_run(device, {"--checkpoint-every", "0"})};
      if (killed < kills) {
        std::this_thread::sleep_for(std::chrono::milliseconds{random() % 700});
        process.send_signal(SIGKILL);
      }
      const Outcome outcome = process.wait();
      status = outcome.status;
      killed += status == -SIGKILL ? 1 : 0;
      ASSERT_THAT(outcome, testing::AnyOf(exits(0), exits(-SIGKILL)));
      EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("damaged")));
      if (had_checkpoint && status == 0) {
        EXPECT_THAT(outcome, testing::AnyOf(exits(0, "Resuming at"), exits(0, "finished already")));
      }
    }
    EXPECT_TRUE(all_outputs() == expected);
  }
}

}  // namespace
}  // namespace burro::test
