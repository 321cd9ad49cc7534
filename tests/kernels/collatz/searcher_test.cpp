// The kernels give the twin's answer, whatever the range and the tuning.
#include <gtest/gtest.h>

#include "tests/harness/collatz_search.h"
#include "tests/harness/property.h"
#include "tests/harness/test_device.h"

namespace burro::test {
namespace {

BigInt power_of_two(unsigned exponent) { return BigInt{1} << exponent; }

class Kernels : public testing::TestWithParam<Goal> {
 protected:
  // Short pieces then get the kernels, and the sieves, that by default only long ones get.
  Kernels() {
    search_.tuning.host_piece = 0;
    search_.tuning.block_bits = 0;
    search_.tuning.depth_step = 1;
  }

  [[nodiscard]] bool is_delay() const { return goal_ == Goal::kDelay; }

  // So many starts of this width as the twin walks in about a tenth of a second.
  [[nodiscard]] std::uint64_t affordable_count(unsigned bits) const {
    if (is_delay()) return bits < 120 ? 60'000 : 400'000 / bits;
    return bits < 120 ? 1'000'000 : 200'000;
  }

  [[nodiscard]] CollatzUnit pick_unit_of_width(unsigned bits) const {
    return pick_unit_from(goal_, pick_number(bits), affordable_count(bits));
  }

  // Holds 2^exponent - 1, whose path climbs for longer than any other of its width, unless it is very short.
  [[nodiscard]] CollatzUnit pick_unit_around_power(unsigned exponent) const {
    const std::uint64_t count = affordable_count(exponent);
    return pick_unit_from(goal_, power_of_two(exponent) - pick(0, count / 8), count);
  }

  Search::Trace expect_twins_answer(const CollatzUnit& unit) {
    Search::Trace trace = search_.in_long_pieces(unit);
    expect_same_answer(unit, trace.answer, twin_answer(unit, search_.step_limit));
    return trace;
  }

  const Goal goal_ = GetParam();
  Search search_{goal_};
};

INSTANTIATE_TEST_SUITE_P(, Kernels, testing::Values(Goal::kDelay, Goal::kConverge, Goal::kGlide),
                         [](const auto& goal) { return goal_name(goal.param); });

TEST_P(Kernels, MatchTheTwinAtEveryWidth) {
  for (unsigned bits = 0; bits < CollatzUnit::kStopBits; bits += 32) {
    check_property(2, [&] {
      search_.tuning.block_bits = pick_small(0, 8);
      expect_twins_answer(pick_unit_of_width(bits + pick_small(1, 32)));
    });
  }
}

TEST_P(Kernels, MatchTheTwinAroundPowersOfTwo) {
  for (const unsigned exponent : {16, 32, 64, 96, 128, 256, 512}) {
    check_property(2, [&] { expect_twins_answer(pick_unit_around_power(exponent)); });
  }
  check_property(15, [&] { expect_twins_answer(pick_unit_around_power(pick_small(1, CollatzUnit::kStopBits))); });
}

TEST_P(Kernels, MatchTheTwinOnTinyStarts) {
  expect_twins_answer(make_unit(goal_, 1, 100'000));
  check_property(25, [&] {
    expect_twins_answer(pick_unit_from(goal_, pick_number(pick_small(1, 18)), std::uint64_t{1} << pick(0, 17)));
  });
}

TEST_P(Kernels, MatchTheTwinOnASingleStart) {
  for (const BigInt& start : {BigInt{1}, BigInt{2}, BigInt{27}, power_of_two(64), power_of_two(512) - 1}) {
    expect_twins_answer(make_unit(goal_, start, 1));
  }
  check_property(10, [&] { expect_twins_answer(make_unit(goal_, pick_number(pick_small(1, 512)), 1)); });
}

TEST_P(Kernels, MatchTheTwinInEverySegmentHoweverShort) {
  check_property(8, [&] {
    expect_twins_answer(make_unit(goal_, pick_number(pick_small(20, 72)), pick(1, 20'000), pick_small(50, 300)));
  });
}

TEST_P(Kernels, MatchTheTwinWithAnyWorkGroupLimit) {
  for (const unsigned limit : {1, 64, 256}) {
    SCOPED_TRACE(limit);
    search_.tuning.group_size = limit;
    check_property(4, [&] { expect_twins_answer(pick_unit_of_width(pick_small(66, 72))); });
  }
}

TEST_P(Kernels, MatchTheTwinWithTheTuningOfAGpu) {
  Target as_gpu = search_.target;
  as_gpu.device.value().type = DeviceType::kGpu;
  search_.tuning = collatz::default_tuning(goal_, as_gpu);
  check_property(4, [&] { expect_twins_answer(pick_unit_from(goal_, pick_number(72), 8 * affordable_count(72))); });
}

TEST_P(Kernels, LeavePathsThatOverflowToTheHost) {
  search_.tuning.growth_percent = 100;
  for (const unsigned exponent : {71, 135, 231}) {  // the widest starts that get 3, 5 and 8 limbs
    const std::uint64_t count = affordable_count(exponent);
    check_property(3, [&] { expect_twins_answer(make_unit(goal_, power_of_two(exponent) - pick(1, count), count)); });
  }
}

TEST_P(Kernels, AskForShorterPiecesWhenTheQueueIsFull) {
  search_.tuning.queue_bits = 4;
  int refused_pieces = 0;
  check_property(
      4, [&] { refused_pieces += expect_twins_answer(pick_unit_from(goal_, pick_number(72), 20'000)).refused_pieces; });
  EXPECT_GT(refused_pieces, 0);
}

TEST_P(Kernels, ListEveryUnresolvedStart) {
  std::size_t unresolved = 0;
  check_property(10, [&] {
    // For delay, near the usual delay of such starts. For the others, below the steps that 2^300 - 1 climbs.
    search_.step_limit = is_delay() ? pick_small(250, 450) : pick_small(500, 590);
    const CollatzUnit unit = is_delay() ? pick_unit_from(goal_, pick_number(40), 20'000) : pick_unit_around_power(300);
    unresolved += expect_twins_answer(unit).answer.at("unresolved").size();
  });
  EXPECT_GT(unresolved, 0U);
}

// A deep sieve needs more starts than the twin can walk. There the judge is the deepest sieve that the twin has judged.
TEST_P(Kernels, GiveOneAnswerAtEverySieveDepth) {
  const unsigned deepest_for_converge = test_device_is_named() ? 30 : 28;  // the last two take a small CPU a minute
  const unsigned deepest = is_delay() ? 24 : deepest_for_converge;
  const unsigned deepest_for_twin = is_delay() ? 17 : 21;
  Search shallow = search_;
  shallow.tuning.max_depth = deepest_for_twin;
  for (unsigned depth = 0; depth <= deepest; ++depth) {
    SCOPED_TRACE("depth " + std::to_string(depth));
    search_.tuning.max_depth = depth;
    // The look-ahead tables of a GPU would take a small CPU most of this test's time.
    if (depth > deepest_for_twin && !test_device_is_named()) search_.tuning.lookahead_kib = 64;
    check_property(1, [&] {
      const std::uint64_t block = std::uint64_t{1} << depth;
      const CollatzUnit unit = make_unit(goal_, pick_number(72), 4 * block + pick(0, block) + 1000);
      const Search::Trace trace = search_.in_long_pieces(unit);
      expect_same_answer(unit, trace.answer, depth <= deepest_for_twin ? twin_answer(unit) : shallow.answer(unit));
      EXPECT_GE(trace.longest_piece, block) << "no piece was long enough for the sieve";
    });
  }
}

// On a GPU, the classes of a long range are split into branches.
TEST_P(Kernels, GiveOneAnswerAtEverySplit) {
  if (is_delay()) GTEST_SKIP() << "it has no branches";
  search_.tuning.max_depth = 10;
  search_.tuning.lookahead_kib = 64;
  for (search_.tuning.split = 1; search_.tuning.split <= collatz::kMaxSplit; ++search_.tuning.split)
    check_property(2, [&] { expect_twins_answer(make_unit(goal_, pick_number(72), pick(1'000'000, 9'000'000))); });
}

// Offsets then pass 32 bits for delay, and the look-ahead is at its longest for the others.
TEST_P(Kernels, GiveOneAnswerWithTheTablesOfTheLongestRanges) {
  if (!test_device_is_named()) GTEST_SKIP() << "it needs a GPU";
  Search large = search_;
  large.tuning = collatz::default_tuning(goal_, search_.target, std::uint64_t{1} << 56);
  search_.tuning = collatz::default_tuning(goal_, search_.target);
  search_.tuning.inline_ptx = 0;
  search_.tuning.piece_bits -= 4;
  check_property(2, [&] {
    const std::uint64_t piece = std::uint64_t{1} << large.tuning.piece_bits;
    const CollatzUnit unit = make_unit(goal_, pick_number(72), 4 * piece + pick(0, piece));
    const Search::Trace trace = large.in_long_pieces(unit);
    expect_same_answer(unit, trace.answer, search_.answer(unit));
    EXPECT_GT(trace.longest_piece, piece / 4 * 3);
  });
}

// Small enough for an emulator, which the end-to-end tests run it on. It reaches every kernel, with and without a
// sieve.
TEST_P(Kernels, MatchTheTwinOnASmallRange) {
  search_.target.profile = true;
  search_.tuning.group_size = 16;
  search_.target.cache_folder.clear();  // the emulator adds build options of its own
  search_.tuning.max_depth = is_delay() ? 6 : 10;
  search_.tuning.lookahead_kib = 1;
  for (const unsigned local_jumps : {0, 1}) {
    search_.tuning.local_jumps = local_jumps;
    const std::uint64_t count = is_delay() ? 3000 : 60'000;
    expect_twins_answer(make_unit(goal_, power_of_two(64) - count / 2 - 77, count));
  }
}

}  // namespace
}  // namespace burro::test
