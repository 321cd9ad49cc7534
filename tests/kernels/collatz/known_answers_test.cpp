#include "tests/kernels/collatz/known_answers.h"

#include <gtest/gtest.h>

#include <sstream>

#include "kernels/collatz/cl/layout.h"
#include "kernels/collatz/twin.h"
#include "tests/harness/collatz_search.h"
#include "tests/harness/test_device.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::test {
namespace {

using collatz::KnownRange;

std::string value_of(const Json& finding) { return collatz::value_in(finding).str(); }

void expect_known_answer(const KnownRange& range, const Search& search) {
  const Json answer =
      search.answer(make_unit(range.goal, BigInt{range.start}, range.count, CollatzUnit::kDefaultSegments));
  EXPECT_EQ(answer.at("best").at("start").get<std::string>(), range.best_start);
  EXPECT_EQ(value_of(answer.at("best")), range.best_value);
  EXPECT_EQ(answer.value("total_delay", answer.value("total_excess", "none")),
            range.total != nullptr ? range.total : "none");
  EXPECT_EQ(answer.at("unresolved").dump(), "[]");
}

// What two cores search in about ten seconds.
std::uint64_t quick_count(Goal goal) { return goal == Goal::kDelay ? 1'000'000'000 : 10'000'000'000; }

class KnownRanges : public testing::TestWithParam<KnownRange> {};

TEST_P(KnownRanges, GetTheirAnswerOnTheDevice) {
  const KnownRange& range = GetParam();
  if (range.count > quick_count(range.goal) && !test_device_is_named()) GTEST_SKIP() << "set BURRO_TEST_DEVICE";
  expect_known_answer(range, Search{range.goal});
}

INSTANTIATE_TEST_SUITE_P(, KnownRanges, testing::ValuesIn(collatz::kKnownRanges), [](const auto& row) {
  return goal_name(row.param.goal) + "_" + std::to_string(row.param.count) + "_from_" +
         std::string{row.param.start}.substr(0, 22);
});

TEST(Twin, GetsTheAnswerOfEveryShortKnownRange) {
  for (const KnownRange& range : collatz::kKnownRanges) {
    SCOPED_TRACE(range.start);
    if (range.count <= 1'000'000) expect_known_answer(range, Search{range.goal, Target{}});
  }
}

TEST(Twin, CallsAStartUnresolvedOnlyWhenItNeedsMoreStepsThanTheLimit) {
  EXPECT_EQ(collatz::measure(Goal::kDelay, 27, 111), BigInt{111});
  EXPECT_FALSE(collatz::measure(Goal::kDelay, 27, 110));
  // 27 first falls below itself at step 96.
  EXPECT_EQ(collatz::measure(Goal::kConverge, 27, 96), BigInt{9232});
  EXPECT_FALSE(collatz::measure(Goal::kConverge, 27, 95));
  EXPECT_EQ(collatz::measure(Goal::kGlide, 27, 96), BigInt{96});
  EXPECT_FALSE(collatz::measure(Goal::kGlide, 27, 95));
}

std::vector<std::string> published_records(std::string_view table, std::uint64_t last_start) {
  std::vector<std::string> records;
  std::istringstream words{std::string{table}};
  for (std::string word; words >> word && std::stoull(word) <= last_start;) records.push_back(word);
  return records;
}

std::vector<std::string> found_records(Goal goal, std::uint64_t last_start) {
  std::vector<std::string> records;
  const Json answer = Search{goal}.answer(make_unit(goal, 1, last_start, 7));
  for (const Json& record : answer.at("records")) {
    records.push_back(record.at("start").get<std::string>() + ":" + value_of(record));
  }
  return records;
}

TEST(RecordsFromOne, AreThePublishedDelayRecords) {
  const std::uint64_t last_start = test_device_is_named() ? 1'000'000'000'000 : 300'000'000;
  EXPECT_EQ(found_records(Goal::kDelay, last_start), published_records(collatz::kDelayRecords, last_start));
}

TEST(RecordsFromOne, AreThePublishedPathRecordsWithoutTwo) {
  const std::uint64_t last_start = test_device_is_named() ? 100'000'000'000'000 : quick_count(Goal::kConverge);
  std::vector<std::string> published = published_records(collatz::kPathRecords, last_start);
  std::erase(published, "2:2");  // being 2 modulo 9, it does not count
  EXPECT_EQ(found_records(Goal::kConverge, last_start), published);
}

TEST(RecordsFromOne, AreThePublishedGlideRecordsAfterOne) {
  const std::uint64_t last_start = test_device_is_named() ? 100'000'000'000'000 : 13'000'000'000;
  std::vector<std::string> published = published_records(collatz::kGlideRecords, last_start);
  published.insert(published.begin(), "1:0");
  EXPECT_EQ(found_records(Goal::kGlide, last_start), published);
}

TEST(GlideRecords, AreEachFoundAmongTheirNeighbours) {
  for (const std::string& record : published_records(collatz::kGlideRecords, UINT64_MAX)) {
    const BigInt start{record.substr(0, record.find(':'))};
    const BigInt first = std::max(BigInt{start - 1'000'000}, BigInt{1});
    const Search search{Goal::kGlide, {.cpu = cpu::Processor{.threads = 1}}};
    const Json best = search.answer(make_unit(Goal::kGlide, first, low_64_bits(start + 1 - first))).at("best");
    EXPECT_EQ(best.at("start").get<std::string>() + ":" + value_of(best), record);
  }
}

// The kernels take a path to have fallen as soon as 3^c < 2^k. Exact integers show both that they know when that is,
// and that it holds for every start from 2^24 on.
TEST(Glides, FollowFromTheParitiesAloneInAllThatAKernelWalks) {
  using collatz::u64;
  BigInt three_to_c = 1;
  for (unsigned c = 1; bit_length(three_to_c) < collatz::kMaxJumps * collatz::kJumpSteps; ++c) {
    three_to_c *= 3;
    const unsigned k = bit_length(three_to_c);
    ASSERT_TRUE(HAS_SHRUNK(k, c) && !HAS_SHRUNK(k - 1, c)) << c;
    // (1 + 1 / 3n)^c < 1 + c / 2n
    ASSERT_TRUE(three_to_c * ((1U << 25) + c) < BigInt{1} << (k + 25)) << c;
  }
}

}  // namespace
}  // namespace burro::test
