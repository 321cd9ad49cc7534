#include "worker/boinc/deadline.h"

#include <cmath>
#include <functional>

#include "tests/harness/matchers.h"

namespace burro::boinc {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kDay = 24h;

struct Scene {
  Seconds time_left;
  std::function<Seconds(Seconds now)> whole_time;  // of the task, at its speed of the moment
  double fraction = 0;
  Seconds earlier_time{};
};

// After how much work the task gives up; nothing if it is still going after an hour.
std::optional<Seconds> end_of(Scene scene) {
  DeadlineWatch watch{scene.fraction, scene.earlier_time};
  for (Seconds now = 1s; now < 1h; now += 1s) {
    scene.fraction += 1s / scene.whole_time(now);
    try {
      watch.note_progress(scene.fraction, now, scene.time_left - now);
    } catch (const DeadlineError&) {
      return now;
    }
  }
  return std::nullopt;
}

auto steady(Seconds whole_time) {
  return [=](Seconds /*now*/) { return whole_time; };
}

TEST(Deadline, AHopelessTaskGivesUpAfterTwoMinutesWithTheFigures) {
  EXPECT_EQ(end_of({7 * kDay, steady(699 * kDay)}), Seconds{2min});
  EXPECT_EQ(end_of({7 * kDay, steady(15 * kDay)}), Seconds{2min});
  EXPECT_EQ(end_of({-kDay, steady(kDay)}), Seconds{2min});
  const auto report = [] { DeadlineWatch{0, {}}.note_progress(1 / (699.5 * 720 + 1), 2min, 7 * kDay); };
  EXPECT_THAT(report, test::fails_with<DeadlineError>("needs 699 d 12 h more, and its deadline is in 7 d 00 h"));
}

TEST(Deadline, ATaskCarriesOnWhileThereIsAnyHope) {
  EXPECT_FALSE(end_of({7 * kDay, steady(13 * kDay)})) << "it may become faster";
  EXPECT_FALSE(end_of({-kDay, steady(50min)})) << "a short task is worth finishing late";
  EXPECT_FALSE(end_of({-kDay, steady(9 * kDay), 0.6, 6 * kDay})) << "and so is one that is half done";
  EXPECT_FALSE(end_of({7 * kDay, [](Seconds now) { return now < 90s ? 1e9 * kDay : kDay; }})) << "it compiled at first";
  EXPECT_FALSE(end_of({7 * kDay, [](Seconds now) { return now < 30s ? kDay : 999 * kDay; }})) << "a game has begun";
  EXPECT_FALSE(end_of({7 * kDay, steady(999 * kDay), 0.25, kDay})) << "it began before this start";
  EXPECT_FALSE(end_of({7 * kDay, steady(Seconds{INFINITY})})) << "there is no rate to judge by";
}

}  // namespace
}  // namespace burro::boinc
