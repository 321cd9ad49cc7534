// The goal `verify` gives the known answers and the twin's, whatever the range, the device and the interruptions.
#include <gtest/gtest.h>

#include "support/errors.h"
#include "tests/harness/collatz_search.h"
#include "tests/harness/property.h"
#include "tests/harness/test_device.h"
#include "tests/kernels/collatz/known_parts.h"
#include "worker/jobs/collatz/job.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::test {
namespace {

using collatz::answer_of;
using collatz::KnownPart;

Target cpu_engine() { return {.cpu = cpu::Processor{.threads = 2}}; }

std::unique_ptr<Job> job_of(const VerifyUnit& part, const Search& search) {
  const std::unique_ptr<collatz::SearchUnit> unit = collatz::unit_of(part);
  collatz::SearchSpec spec = unit->spec();
  spec.step_limit = search.step_limit;
  return std::make_unique<collatz::SearchJob>(unit->make_tally(), make_searcher(spec, search.target, search.tuning),
                                              search.target);
}

// As the program searches it.
Json answer_on(const Target& target, const VerifyUnit& part) {
  return answer_of(*collatz::unit_of(part)->make_job(target));
}

Json expect_twins_answer(const VerifyUnit& part, const Search& search) {
  Search twin{Goal::kVerify, Target{}};
  twin.step_limit = search.step_limit;
  Json answer = answer_of(*job_of(part, search));
  EXPECT_EQ(answer, answer_of(*job_of(part, twin))) << part.canonical();
  return answer;
}

// The first part of those that have about so many classes each. It lists all that a unit may.
VerifyUnit first_part(const BigInt& start, const BigInt& count, std::uint64_t classes) {
  VerifyUnit unit{.start = start, .count = count, .min_glide = 513, .min_rise = 40, .segments = 3};
  unit.parts = unit.partition().class_count() / classes + 1;
  return unit;
}

VerifyUnit pick_part(unsigned start_bits, unsigned count_bits) {
  VerifyUnit unit = first_part(pick_number(start_bits), pick_number(count_bits), count_bits > 77 ? 4 : 12);
  unit.part = pick(1, low_64_bits(unit.parts));
  unit.segments = pick_small(1, 20);
  return unit;
}

VerifyUnit part_that_holds(const BigInt& start, VerifyUnit unit) {
  const std::uint64_t rank = unit.partition().rank_of(start).value();
  for (BigInt stride = BigInt{1} << 63; stride > 0; stride /= 2) {
    if (unit.part + stride <= unit.parts && unit.partition().rank_at(unit.part + stride - 1, unit.parts) <= rank)
      unit.part += stride;
  }
  return unit;
}

std::string spelled_list(const Json& list) {
  std::string text;
  for (const Json& entry : list)
    text += (text.empty() ? "" : " ") + entry.at("start").get<std::string>() + ":" + collatz::value_in(entry).str();
  return text;
}

// Those that stand for `least` to `most` starts.
void expect_known_answers(const Target& target, double least, double most) {
  int parts = 0;
  for (const KnownPart& known : collatz::kKnownParts) {
    const VerifyUnit unit{BigInt{known.start}, BigInt{known.count}, known.part,
                          known.parts,         known.min_glide,     known.min_rise};
    if (unit.starts() < least || unit.starts() > most) continue;
    SCOPED_TRACE(unit.canonical().dump());
    const Json answer = answer_on(target, unit);
    EXPECT_EQ(answer.at("total_excess").get<std::string>(), known.total_excess);
    EXPECT_EQ(spelled_list(answer.at("glides")), known.glides);
    EXPECT_EQ(spelled_list(answer.at("peaks")), known.peaks);
    EXPECT_EQ(answer.at("unresolved").dump(), "[]");
    ++parts;
  }
  EXPECT_GT(parts, 0);
}

TEST(KnownParts, GetTheirAnswersOnTheTwin) { expect_known_answers({}, 0, 2e9); }
TEST(KnownParts, GetTheirAnswersOnTheCpuEngine) { expect_known_answers(cpu_engine(), 0, 1e10); }
TEST(LongKnownParts, GetTheirAnswersOnTheCpuEngine) { expect_known_answers(cpu_engine(), 1e10, 1e12); }
TEST(LongKnownParts, GetTheirAnswersOnTheDevice) { expect_known_answers(test_target(), 0, 1e12); }

TEST(WholeRanges, HaveTheTotalExcessOfGlide) {
  check_property(3, [] {
    const VerifyUnit whole{.start = pick_number(pick_small(33, 100)), .count = pick(1 << 29, 1 << 30)};
    const CollatzUnit glide = make_unit(Goal::kGlide, whole.start, low_64_bits(whole.count));
    EXPECT_EQ(answer_on(cpu_engine(), whole).at("total_excess"),
              Search(Goal::kGlide, cpu_engine()).answer(glide).at("total_excess"));
  });
}

// A GPU's tuning is tried on the test device, whatever that is.
class PartKernels : public testing::TestWithParam<std::string> {
 protected:
  static Search search_named(const std::string& name) {
    Search search{Goal::kVerify, name == "cpu" ? cpu_engine() : test_target()};
    if (name == "as_gpu") {
      Target gpu = search.target;
      gpu.device.value().type = DeviceType::kGpu;
      search.tuning = collatz::default_tuning(Goal::kVerify, gpu);
    }
    search.tuning.host_piece = 0;
    return search;
  }

  Search search_ = search_named(GetParam());
};

INSTANTIATE_TEST_SUITE_P(, PartKernels, testing::Values("cpu", "device", "as_gpu"),
                         [](const auto& where) { return where.param; });

TEST_P(PartKernels, MatchTheTwinOnRangesOfEveryLength) {
  for (const unsigned count_bits : {17, 20, 33, 49, 72, 77, 80})
    check_property(1, [&] { expect_twins_answer(pick_part(81, count_bits), search_); });
}

TEST_P(PartKernels, MatchTheTwinOnStartsOfEveryWidth) {
  for (const unsigned bits : {33, 140, 511})
    check_property(1, [&] { expect_twins_answer(pick_part(bits, 30), search_); });
}

// Their paths begin highest, so the sift may settle few of them.
TEST_P(PartKernels, ListThePeaksOfTheLastClasses) {
  VerifyUnit unit = first_part(BigInt{1} << 76, BigInt{1} << 76, 200);
  unit.part = unit.parts;
  for (const unsigned min_rise : {40, 48}) {
    unit.min_rise = min_rise;
    EXPECT_FALSE(expect_twins_answer(unit, search_).at("peaks").empty());
  }
}

// This path record rises by a factor between 2^68 and 2^69, which outgrows the kernels' limbs.
TEST_P(PartKernels, ListAPeakUpToItsVeryRise) {
  VerifyUnit unit = part_that_holds(BigInt{"274133054632352106267"}, first_part(BigInt{1} << 32, BigInt{1} << 71, 8));
  unit.min_glide = 2000;
  for (const unsigned min_rise : {68, 69}) {
    unit.min_rise = min_rise;
    EXPECT_EQ(expect_twins_answer(unit, search_).at("peaks").size(), 69 - min_rise);
  }
}

TEST_P(PartKernels, ListEveryUnresolvedStart) {
  VerifyUnit unit = first_part(BigInt{1} << 71, BigInt{1} << 71, 60);
  unit.part = unit.parts;
  search_.step_limit = 600;
  EXPECT_FALSE(expect_twins_answer(unit, search_).at("unresolved").empty());
}

TEST_P(PartKernels, MatchTheTwinWithLittleRoomAndAllDoneTwice) {
  search_.tuning.piece_bits = 6;
  search_.tuning.queue_bits = 8;
  search_.tuning.host_piece = 2;
  search_.target.double_check = true;
  expect_twins_answer(first_part(BigInt{1} << 71, BigInt{1} << 70, 40), search_);
}

// Small enough for an emulator, which the end-to-end tests run it on.
TEST(PartsOnDevice, MatchTheTwinOnASmallRange) {
  Search search{Goal::kVerify};
  search.target.profile = true;
  search.target.cache_folder.clear();  // the emulator adds build options of its own
  search.tuning.group_size = 16;
  search.tuning.local_jumps = 1;
  search.tuning.lookahead_kib = 1;
  search.tuning.queue_bits = 12;
  search.tuning.host_piece = 0;
  VerifyUnit unit = first_part(BigInt{1} << 40, BigInt{1} << 30, 2);
  unit.part = unit.parts / 2;
  expect_twins_answer(unit, search);
}

TEST(PartCosts, AreLowerForTheLastPartsAndForLongerRanges) {
  const auto per_start = [](unsigned count_bits, unsigned part) {
    const VerifyUnit unit{.start = BigInt{1} << 71, .count = BigInt{1} << count_bits, .part = part, .parts = 1 << 18};
    return collatz::unit_of(unit)->needs().flops / unit.starts();
  };
  EXPECT_LT(per_start(71, 1 << 18), 0.8 * per_start(71, 1));
  EXPECT_LT(per_start(71, 1), 0.8 * per_start(56, 1));
}

class PartJobs : public testing::Test {
 protected:
  PartJobs() {
    unit_.part = unit_.parts - 1000;
    unit_.segments = 7;
  }

  VerifyUnit unit_ = first_part(BigInt{1} << 71, BigInt{1} << 71, 600);
  const Search engine_{Goal::kVerify, cpu_engine()};
  const Search twin_{Goal::kVerify, Target{}};
};

TEST_F(PartJobs, CanBeSavedAnywhereAndRestoredElsewhere) {
  unit_ = part_that_holds(BigInt{"2596420042213488694687"}, first_part(unit_.start, unit_.count, 60));
  const Json expected = answer_on(cpu_engine(), unit_);
  ASSERT_FALSE(expected.at("glides").empty());
  check_property(3, [&] {
    std::unique_ptr<Job> job = job_of(unit_, twin_);
    for (std::uint64_t moves = pick(1, 4); moves > 0; --moves) {
      const double stop = static_cast<double>(pick(0, 100)) / 100;
      while (!job->is_finished() && job->progress().fraction() < stop) job->advance({});
      const std::string state = *(moves == 2 ? job->last_checked().state : job->save());
      job = job_of(unit_, moves % 2 == 0 ? twin_ : engine_);
      job->restore(checkpoint::state_from(state));
      EXPECT_TRUE(*job->save() == state);
    }
    EXPECT_EQ(answer_of(*job), expected);
  });
}

TEST_F(PartJobs, AnswerForEachSegmentAsForThatPart) {
  const Json whole = answer_on(cpu_engine(), unit_);
  collatz::SegmentSearches searches{cpu_engine()};
  for (std::uint32_t i = 0; i < unit_.segments; ++i)
    EXPECT_EQ(answer_of(*searches.job_for(unit_.segment(i))).at("segments").at(0), whole.at("segments").at(i));
}

TEST_F(PartJobs, RefuseTheStateOfAnotherPart) {
  const std::unique_ptr<Job> job = job_of(unit_, engine_);
  ASSERT_FALSE(answer_of(*job).at("glides").empty());
  --unit_.part;
  for (const std::string& state : {*job->save(), job->save()->substr(0, 20), std::string{}})
    EXPECT_THROW(job_of(unit_, twin_)->restore(checkpoint::state_from(state)), InputError);
}

}  // namespace
}  // namespace burro::test
