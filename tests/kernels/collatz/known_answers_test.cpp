#include "tests/kernels/collatz/known_answers.h"

#include <gtest/gtest.h>

#include <sstream>

#include "kernels/collatz/twin.h"
#include "tests/harness/collatz_search.h"
#include "tests/harness/test_device.h"

namespace burro::test {
namespace {

using collatz::KnownRange;

std::string value_of(const Json& finding) {
  return finding.contains("peak") ? finding.at("peak").get<std::string>() : finding.at("delay").dump();
}

void expect_known_answer(const KnownRange& range, const Search& search) {
  const Json answer =
      search.answer(make_unit(range.goal, BigInt{range.start}, range.count, CollatzUnit::kDefaultSegments));
  EXPECT_EQ(answer.at("best").at("start").get<std::string>(), range.best_start);
  EXPECT_EQ(value_of(answer.at("best")), range.best_value);
  EXPECT_EQ(answer.value("total_delay", "none"), range.total_delay != nullptr ? range.total_delay : "none");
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

}  // namespace
}  // namespace burro::test
