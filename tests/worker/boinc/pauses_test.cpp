#include "worker/boinc/pauses.h"

#include <gtest/gtest.h>

namespace burro::boinc {
namespace {

class TaskPauses : public testing::Test {
 protected:
  // Polled ten times a second, as by the run loop. Gives how far into the pause it became long, or 0.
  double work_and_pause(double work, double pause) {
    pauses_.note_working(now_);
    now_ += Seconds{work};
    double long_after = 0;
    for (int tick = 0; tick < 10 * pause; ++tick, now_ += Seconds{0.1}) {
      pauses_.note_paused(now_);
      if (long_after == 0 && pauses_.is_long(now_)) long_after = tick / 10.0;
    }
    return long_after;
  }

  Pauses pauses_;
  Seconds now_{100};
};

TEST_F(TaskPauses, OfAnyThrottleCostOneCheckpointAtMost) {
  for (const int percent : {99, 75, 50, 25, 10, 5, 1}) {
    pauses_ = {};
    const double ratio = percent / (100.0 - percent);
    int checkpoints = 0;
    for (int cycle = 0; cycle < 50; ++cycle) {
      checkpoints += work_and_pause(std::max(ratio, 1.0), std::max(1 / ratio, 1.0)) > 0 ? 1 : 0;
    }
    EXPECT_EQ(checkpoints, percent < 25 ? 1 : 0) << percent;
  }
}

TEST_F(TaskPauses, AreLongAfterFiveSecondsOrOnceTheyOutlastTheThrottles) {
  EXPECT_NEAR(work_and_pause(60, 3600), 5, 0.2);
  EXPECT_NEAR(work_and_pause(60, 3600), 5, 0.2);
  EXPECT_NEAR(work_and_pause(1, 3600), 120, 0.2);
  work_and_pause(1, 1);
  EXPECT_NEAR(work_and_pause(1, 3600), 5, 0.2);
  work_and_pause(1, 19);
  EXPECT_NEAR(work_and_pause(1, 3600), 38, 0.2);
}

}  // namespace
}  // namespace burro::boinc
