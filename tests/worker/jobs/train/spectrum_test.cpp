#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tools/reference/net.h"

namespace burro::test {
namespace {

void expect_the_direct_transform(Shape input) {
  constexpr unsigned kSignals = 3;
  const train::TrainingSetup setup{made_up_unit(input, "spectrum", kSignals, "l2")};
  TrainingRun run{setup};
  run.finish();
  const std::vector<float>& signals = setup.unit.data.train.x.floats;
  const std::vector<double> expected =
      reference::forward(setup.unit.net, {}, {input, {signals.begin(), signals.end()}}).back().values;
  const std::vector<double> found = run.outputs(kSignals);
  ASSERT_EQ(found.size(), expected.size());
  // Rounding errors are relative to the largest magnitude.
  const double largest = std::sqrt(*std::max_element(expected.begin(), expected.end()));
  for (std::size_t i = 0; i < found.size(); ++i) {
    ASSERT_NEAR(std::sqrt(found[i]), std::sqrt(expected[i]), 3e-6 * largest) << input.text() << " at " << i;
  }
}

TEST(Spectrum, AgreesWithADirectTransformInDouble) {
  for (unsigned length = 2; length <= 50; ++length) {
    expect_the_direct_transform({length});
    expect_the_direct_transform({2, 3, length});
  }
  for (const unsigned length : {1000, 1009, 1024}) expect_the_direct_transform({length});
}

TEST(Spectrum, LetsOneDenseLayerTellTonesOfAnyPhaseApart) {
  constexpr unsigned kLength = 48;
  constexpr unsigned kTones = 200;
  const auto accuracy_with = [&](const char* netdef) {
    TrainUnit unit = made_up_unit({kLength}, netdef, kTones);
    const std::vector<float> phases = random_values(kTones, 0, 1, 5);
    for (unsigned i = 0; i < kTones * kLength; ++i) {
      const double cycles = 3 + 2 * unit.data.train.y->floats[i / kLength];
      unit.data.train.x.floats[i] +=
          static_cast<float>(std::sin(2 * std::numbers::pi * (cycles * i / kLength + phases[i / kLength])));
    }
    unit.epochs = 60;
    unit.optimizer = optimizer_from(R"({"name": "adam", "rate": 0.05})");
    return train_on(unit).epochs.back().at("accuracy");
  };
  EXPECT_EQ(accuracy_with("spectrum-bn-3n"), 1);
  EXPECT_LT(accuracy_with("bn-3n"), 0.9);
}

TEST(FftConvolution, NeedsASignalAndTapsWithinTheLimit) {
  EXPECT_THAT([] { made_up_unit({8}, "fftconv4-2n", 1); }, fails_with<InputError>("[channels, 1, time]"));
  EXPECT_THAT([] { nn::parse_netdef("fftconv16385"); }, fails_with<InputError>("16384"));
  EXPECT_EQ(nn::canonical_netdef(nn::parse_netdef("FFTconv16384{nobias}")), "fftconv16384{nobias}");
}

TEST(Spectrum, MustComeBeforeAllThatLearnsAndHaveASignal) {
  EXPECT_THAT(
      [] {
        made_up_unit({1, 97, 3}, "spectrum", 1);
      },
      fails_with<InputError>("as if time runs along the height"));
  EXPECT_THAT([] { made_up_unit({8}, "8n-spectrum", 1); },
              fails_with<InputError>("layer 2, spectrum1 (spectrum), is an input layer"));
  EXPECT_THAT(
      [] {
        made_up_unit({1, 8, 1}, "spectrum", 1);
      },
      fails_with<InputError>("along the width, but gets 1x8x1"));
}

}  // namespace
}  // namespace burro::test
