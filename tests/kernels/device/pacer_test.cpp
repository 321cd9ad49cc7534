// The times here are made up, and the bounds are wide: the pacer's constants are free to be tuned.
#include "kernels/device/pacer.h"

#include <gtest/gtest.h>

namespace burro {
namespace {

constexpr double kRate = 1e9;

void run_at(Pacer& pacer, double rate) {
  for (int i = 0; i < 50; ++i) pacer.record(rate / 50, Seconds{1.0 / 50}, false);
}

Pacer settled(bool gentle = false) {
  Pacer pacer{{.device = DeviceInfo{.type = DeviceType::kGpu}, .gentle = gentle}};
  run_at(pacer, kRate);
  return pacer;
}

TEST(Pacer, ALaunchLastsMillisecondsAtTheMeasuredRate) {
  EXPECT_GT(settled().launch_size() / kRate, 0.002);
  EXPECT_LT(settled().launch_size() / kRate, 0.1);
}

TEST(Pacer, LaunchesShrinkWhenTheDeviceSlowsDown) {
  Pacer pacer = settled();
  run_at(pacer, kRate / 100);
  EXPECT_LT(pacer.launch_size(), settled().launch_size() / 10);
}

TEST(Pacer, KeepsTheQueueFedButShort) {
  const Pacer pacer = settled();
  EXPECT_TRUE(pacer.wants_more(0));
  EXPECT_TRUE(pacer.wants_more(pacer.launch_size()));
  EXPECT_FALSE(pacer.wants_more(kRate));
}

TEST(Pacer, NapsNeitherSpinNorDelayAStop) {
  Pacer pacer = settled();
  for (double queued = 1; queued < 1e18; queued *= 10) {
    const double nap = pacer.next_nap(queued).count();
    EXPECT_GT(nap, 0);
    EXPECT_LT(nap, 0.25);
  }
}

TEST(Pacer, OnlyAGentleRunHasShortLaunchesAndRests) {
  EXPECT_LT(settled(true).launch_size(), settled().launch_size());
  EXPECT_GT(settled(true).rest_after(Seconds{0.01}).count(), 0);
  EXPECT_EQ(settled().rest_after(Seconds{0.01}).count(), 0);
}

TEST(Pacer, AShareOfTheTimeSetsTheRestsAndLetsTheQueueRunDry) {
  for (const double share : {0.01, 0.25, 0.9}) {
    Pacer pacer{{.device = DeviceInfo{.type = DeviceType::kGpu}, .time_share = share}};
    run_at(pacer, kRate);
    const Seconds launch{pacer.launch_size() / kRate};
    EXPECT_NEAR(launch / (launch + pacer.rest_after(launch)), share, 1e-9);
    EXPECT_EQ(pacer.wants_more(pacer.launch_size()), share > 0.1);
    EXPECT_LE(pacer.rest_after(Seconds{3600}), Seconds{1});
  }
}

}  // namespace
}  // namespace burro
