#include "worker/run/run_loop.h"

#include <deque>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/harness/temporary_folder.h"

namespace burro::test {
namespace {

using testing::ElementsAre;
using Order = Host::Order;

// Takes five steps, one for each advance().
struct CountingJob : Job {
  int steps = 0;
  int fails_after = -1;
  int is_caught_after = -1;
  bool has_state = true;

  void advance(Seconds /*slice*/) override {
    if (steps == fails_after) throw DeviceError{"the device is lost"};
    if (steps == is_caught_after) throw WrongAnswerError{"a wrong answer"};
    ++steps;
  }
  [[nodiscard]] bool is_finished() const override { return steps == 5; }
  [[nodiscard]] Progress progress() const override { return {.done = static_cast<double>(steps), .total = 5}; }
  [[nodiscard]] checkpoint::State save() const override {
    return has_state ? checkpoint::state_from(position()) : nullptr;
  }
  void restore(checkpoint::State state) override { steps = std::stoi(*state); }
  [[nodiscard]] std::string position() const override { return std::to_string(steps); }
  [[nodiscard]] Json answer() const override { return steps; }
};

// Gives its orders in turn, then says go on. Notes what is on disk each time it hears of a checkpoint.
struct ScriptedHost : Host {
  TemporaryFolder folder;
  std::deque<Order> orders;
  int checkpoint_every = 100;
  std::vector<int> reports;
  std::vector<std::string> checkpoints;

  [[nodiscard]] checkpoint::Store store() const { return {folder.path(), sha256("unit")}; }
  [[nodiscard]] std::string saved() const {
    const checkpoint::State state = store().load({});
    return state ? *state : "none";
  }

  [[nodiscard]] std::filesystem::path resolve(std::string_view name) const override { return folder / name; }
  [[nodiscard]] std::filesystem::path checkpoint_folder() const override { return folder.path(); }
  Order order() override {
    if (orders.empty()) return Order::kGoOn;
    const Order next = orders.front();
    orders.pop_front();
    return next;
  }
  void report(const Progress& progress) override { reports.push_back(static_cast<int>(progress.done)); }
  bool wants_checkpoint() override { return reports.back() % checkpoint_every == 0; }
  void checkpoint_written() override { checkpoints.push_back(saved()); }
};

class RunLoop : public testing::Test {
 protected:
  void run() {
    checkpoint::Store store = host_.store();
    Watchdog watchdog{Target{}, {}};
    AwakeClock clock;
    run_loop(job_, host_, store, watchdog, clock);
  }

  CountingJob job_;
  ScriptedHost host_;
};

TEST_F(RunLoop, ReportsEveryStepAndSavesTheEnd) {
  run();
  EXPECT_THAT(host_.reports, ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(host_.checkpoints, ElementsAre("5"));
}

TEST_F(RunLoop, SavesWheneverTheHostAsks) {
  host_.checkpoint_every = 2;
  run();
  EXPECT_THAT(host_.checkpoints, ElementsAre("2", "4", "5"));
}

TEST_F(RunLoop, SavesAndStopsWhenToldToQuit) {
  host_.orders = {Order::kGoOn, Order::kGoOn, Order::kQuit};
  run();
  EXPECT_EQ(job_.steps, 2);
  EXPECT_THAT(host_.checkpoints, ElementsAre("2"));
}

TEST_F(RunLoop, WritesNothingWhenNothingWasDone) {
  host_.orders = {Order::kQuit};
  run();
  EXPECT_THAT(host_.folder.list(), ElementsAre());
}

TEST_F(RunLoop, SavesOnceAndDoesNoWorkWhilePaused) {
  host_.orders = {Order::kGoOn, Order::kPause, Order::kSaveAndPause, Order::kSaveAndPause, Order::kGoOn, Order::kQuit};
  run();
  EXPECT_THAT(host_.checkpoints, ElementsAre("1", "2"));
}

TEST_F(RunLoop, KeepsWhatWasDoneBeforeTheDeviceFailed) {
  job_.fails_after = 3;
  EXPECT_THAT([&] { run(); }, fails_with<DeviceError>("the device is lost"));
  EXPECT_EQ(host_.saved(), "3");
}

TEST_F(RunLoop, SavesNothingMoreOfADeviceThatIsCaughtComputingWrongly) {
  job_.is_caught_after = 3;
  host_.checkpoint_every = 2;
  EXPECT_THAT([&] { run(); }, fails_with<WrongAnswerError>("a wrong answer"));
  EXPECT_EQ(host_.saved(), "2");
}

TEST_F(RunLoop, WritesNothingForShortPausesAndLosesNothingToAQuitWithinOne) {
  host_.orders = {Order::kGoOn, Order::kPause, Order::kGoOn, Order::kPause, Order::kQuit};
  run();
  EXPECT_THAT(host_.checkpoints, ElementsAre("2"));
}

TEST_F(RunLoop, KeepsTheLastCheckpointIfTheDeviceFailedWhileItsStateWasRead) {
  checkpoint::Store{host_.store()}.save(checkpoint::state_from("earlier"));
  job_.fails_after = 3;
  job_.has_state = false;
  EXPECT_THROW(run(), DeviceError);
  EXPECT_EQ(host_.saved(), "earlier");
}

TEST(Watchdog, LooksBackAfterAnException) {
  const auto hang_after_a_failed_write = [] {
    Watchdog watchdog{Target{.device = DeviceInfo{}, .hang_deadline = Seconds{0.2}},
                      [](const std::string& /*reason*/) { std::_Exit(7); }};
    watchdog.expect_launches();
    EXPECT_THROW(watchdog.look_away([] { throw DiskError{"write", "it", "full"}; }), DiskError);
    std::this_thread::sleep_for(std::chrono::minutes{1});
  };
  EXPECT_EXIT(hang_after_a_failed_write(), testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace burro::test
