// The CPU engine against the twin and the published answers, in every instruction set that this processor has.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "kernels/cpu/thread_pool.h"
#include "kernels/nn/device/operations_trial.h"
#include "kernels/nn/twin/product_trial.h"
#include "tests/harness/collatz_search.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tests/kernels/collatz/known_answers.h"
#include "tests/kernels/nn/cases.h"

namespace burro::test {
namespace {

class CpuEngine : public testing::TestWithParam<cpu::InstructionSet> {
 protected:
  [[nodiscard]] static Target target(unsigned threads) { return {.cpu = cpu::Processor{GetParam(), threads}}; }

  static void compare_directions(const Target& where, const nn::Convolution& c) {
    TestBench bench{where, c.samples};
    for (const unsigned direction : kDirections) {
      const std::unique_ptr<nn::Engine> engine = bench.lockstep();
      engine->allocate(sizeof(nn::Status), "the status");
      run_whole(*engine, nn::ProductTrial{*engine, c, direction}.op());
    }
  }

  static void compare_products(nn::Convolution c, unsigned threads) {
    SCOPED_TRACE(fmt::format("{} of {}x{}x{} through {}c{}x{}", c.samples, c.channels, c.height, c.width, c.filters,
                             c.filter_height, c.filter_width));
    const cpu::Processor processor{GetParam(), threads};
    compare_directions({.cpu = processor}, c);
    c.operands = nn::ElementType::kI8x4;
    for (const IntegerPath path : integer_paths_of(processor)) {
      SCOPED_TRACE(name_of(path));
      compare_directions({.cpu = processor, .integer_path = path}, c);
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, CpuEngine, testing::ValuesIn(cpu::supported_sets()),
                         [](const auto& set) { return std::string{name_of(set.param)}; });

TEST_P(CpuEngine, RoundsEachOperationAsTheTwinDoesNextToTies) { EXPECT_NO_THROW(nn::test_operations(*target(1).cpu)); }

TEST_P(CpuEngine, MatchesTheTwinInEveryKernelAndWidth) {
  for (const unsigned columns : {nn::kNarrowestVector, nn::kWidestVector}) {
    TestBench bench{target(3), columns};
    for (unsigned size = 1; size <= 7; ++size)
      compare_nets(bench, size, columns == nn::kWidestVector ? size + 16 : 2 * size);
    expect_every_kernel_was_compared(bench);
  }
}

TEST_P(CpuEngine, MatchesTheTwinOnAnyConvolution) {
  check_property(60, [] {
    const nn::Convolution c =
        pick_convolution(nn::columns_for(pick_small(1, 50)), /*longest_side=*/6, /*most_filters=*/40);
    compare_products(c, pick_small(1, 5));
  });
}

// Around the rows and columns of a block, and the depth of a slab.
TEST_P(CpuEngine, MatchesTheTwinAtTheEdgesOfItsBlocks) {
  for (const unsigned size : {95, 96, 97, 127, 129, 191, 192, 193, 255, 257}) {
    compare_products({.samples = 16, .channels = size, .filters = size, .has_bias = true}, 1);
    compare_products({.samples = nn::columns_for(size), .channels = 7, .filters = 5, .has_bias = true}, 2);
  }
  // These parts are several slabs deep.
  compare_products({.samples = 4, .channels = 80'000, .filters = 3}, 2);
  compare_products({.samples = 4, .channels = 2, .filters = 80'000}, 2);
  compare_products({.samples = 16, .height = 70, .width = 70, .filters = 2, .has_bias = true}, 2);
}

TEST_P(CpuEngine, SeesADivergenceAtTheTwinsStep) {
  TrainUnit unit = made_up_unit({1, 6, 6}, "4c3z-relu-8n", 16, "l2");
  unit.optimizer.rate = 100;
  unit.epochs = 50;
  const auto expected = train_on(unit).diverged_step;
  ASSERT_GT(expected, 1U);
  EXPECT_EQ(train_on(unit, nn::make_engine(target(2), 16)).diverged_step, expected);
}

TEST_P(CpuEngine, SearchesAsTheTwinDoesAtEveryWidth) {
  for (const Goal goal : {Goal::kDelay, Goal::kConverge, Goal::kGlide}) {
    for (const unsigned bits : {1, 14, 40, 64, 72, 81, 112, 113, 150, 177, 200, 260, 380, 512}) {
      check_property(1, [&] {
        Search search{goal, target(pick_small(1, 4))};
        search.tuning.host_piece = 0;
        search.tuning.block_bits = pick_small(0, 6);
        const std::uint64_t count = goal != Goal::kDelay ? 100'000 : bits < 120 ? 30'000 : 200'000 / bits;
        const CollatzUnit unit = pick_unit_from(goal, pick_number(bits), count);
        expect_same_answer(unit, search.in_long_pieces(unit).answer, twin_answer(unit));
      });
    }
  }
}

// The path of 2^n - 1 climbs for longest, and so outgrows the sift's words.
TEST_P(CpuEngine, SearchesAsTheTwinDoesAroundPowersOfTwo) {
  for (const Goal goal : {Goal::kDelay, Goal::kConverge, Goal::kGlide}) {
    for (const unsigned exponent : {64, 96, 111, 128, 175}) {
      const CollatzUnit unit = make_unit(goal, (BigInt{1} << exponent) - 2000, 4000);
      expect_same_answer(unit, Search{goal, target(2)}.in_long_pieces(unit).answer, twin_answer(unit));
    }
  }
}

TEST_P(CpuEngine, GetsTheKnownAnswersOfLongRanges) {
  int ranges = 0;
  for (const collatz::KnownRange& range : collatz::kKnownRanges) {
    if (range.count > (range.goal == Goal::kDelay ? 300'000'000 : 10'000'000'000)) continue;
    const Json answer =
        Search{range.goal, target(2)}.answer(make_unit(range.goal, BigInt{range.start}, range.count, 4));
    EXPECT_EQ(answer.at("best").at("start").get<std::string>(), range.best_start);
    EXPECT_EQ(answer.value("total_delay", answer.value("total_excess", "none")),
              range.total != nullptr ? range.total : "none");
    ++ranges;
  }
  EXPECT_GE(ranges, 4);
}

TEST(ThreadPool, DoesEachIterationOnceAndNeverSharesAThreadsNumber) {
  cpu::ThreadPool pool{5};
  for (std::size_t count = 0; count < 300; ++count) {
    std::vector<int> visits(count);
    std::vector<std::size_t> by_thread(pool.size());
    pool.for_each(count, [&](std::size_t iteration, unsigned thread) {
      ++visits.at(iteration);
      ++by_thread.at(thread);
    });
    ASSERT_EQ(visits, std::vector(count, 1));
    ASSERT_EQ(std::reduce(by_thread.begin(), by_thread.end()), count);
  }
}

TEST(Processor, IsNamedByItsThreadsAndItsInstructionSetInAnyOrder) {
  const std::string oldest{name_of(cpu::supported_sets().front())};
  EXPECT_EQ(cpu::parse_processor("cpu").set, cpu::supported_sets().back());
  EXPECT_EQ(cpu::parse_processor("cpu:3:" + oldest).name(), "cpu (" + oldest + ", 3 threads)");
  EXPECT_EQ(cpu::parse_processor("cpu:" + oldest + ":1").name(), "cpu (" + oldest + ", 1 thread)");
  for (const char* wrong : {"cpu:", "cpu:0", "cpu:-1", "cpu:2x", "cpu:1025", "cpu:99999999999", "cpu:mmx"}) {
    EXPECT_THAT([&] { cpu::parse_processor(wrong); }, fails_with<InputError>("neither 1 to 1024 threads")) << wrong;
  }
}

}  // namespace
}  // namespace burro::test
