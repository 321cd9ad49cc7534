#include "worker/terminal/progress_line.h"

#include <gtest/gtest.h>

namespace burro {
namespace {

void update(ProgressLine& line, double done, double seconds) {
  line.update({.done = done, .total = 1e6, .noun = "numbers"}, Seconds{seconds});
}

ProgressLine at_a_quarter() {
  ProgressLine line;
  update(line, 246'000, 100);
  update(line, 250'000, 102);
  return line;
}

TEST(ProgressLine, ShowsNoRateBeforeAnyWorkIsDone) {
  ProgressLine line;
  update(line, 0, 0);
  update(line, 0, 1);
  EXPECT_EQ(line.plain(), "  0.0%");
}

TEST(ProgressLine, CountsOnlyTheWorkSinceResuming) {
  EXPECT_EQ(at_a_quarter().plain(), " 25.0%  2000 numbers/s  6 min 15 s left");
}

TEST(ProgressLine, ForgetsASlowStart) {
  ProgressLine line;
  update(line, 0, 0);
  for (int second = 0; second <= 20; ++second) update(line, 5000 * second, 60 + second);
  EXPECT_EQ(line.plain(), " 10.0%  5000 numbers/s  3 min 00 s left");
}

TEST(ProgressLine, SaysAHundredPercentOnlyAtTheEnd) {
  ProgressLine line;
  update(line, 999'999, 0);
  EXPECT_EQ(line.plain(), " 99.9%");
}

TEST(ProgressLine, TheBarIsFilledInProportion) {
  EXPECT_EQ(at_a_quarter().with_bar(70), "[#####...............] " + at_a_quarter().plain());
}

TEST(ProgressLine, NeverWrapsInANarrowTerminal) {
  for (int columns = 1; columns < 200; ++columns) EXPECT_LT(std::ssize(at_a_quarter().with_bar(columns)), columns);
}

TEST(ProgressLine, GivesUpTheBarAndThenTheNotesLastClausesBeforeTheTimeLeft) {
  ProgressLine line;
  for (const double done : {0, 10}) {
    line.update({.done = done, .total = 1e4, .note = "epoch 388/1000000, loss 0.02569, accuracy 100.00%"},
                Seconds{done / 10});
  }
  const std::string whole = "  0.1%  epoch 388/1000000, loss 0.02569, accuracy 100.00%  16 min 39 s left";

  EXPECT_EQ(line.with_bar(90), "[...........] " + whole);
  EXPECT_EQ(line.with_bar(80), whole);
  EXPECT_EQ(line.with_bar(60), "  0.1%  epoch 388/1000000, loss 0.02569  16 min 39 s left");
  for (int columns = 1; columns < 200; ++columns) EXPECT_LT(std::ssize(line.with_bar(columns)), columns);
}

}  // namespace
}  // namespace burro
