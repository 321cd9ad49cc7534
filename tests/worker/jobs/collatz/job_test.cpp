// How a range is cut, interrupted or paced never shows in its answer.
#include "worker/jobs/collatz/job.h"

#include <gtest/gtest.h>

#include "support/errors.h"
#include "tests/harness/collatz_search.h"
#include "tests/harness/property.h"
#include "worker/jobs/collatz/search_unit.h"
#include "worker/run/target_choice.h"

namespace burro::test {
namespace {

BigInt spelled_value(const Json& finding) {
  return finding.contains("peak") ? BigInt{finding.at("peak").get<std::string>()} : BigInt{finding.at("delay").dump()};
}

// The answer for a range whose segments were searched as units of their own, put together from the definitions.
Json combine(const std::vector<Json>& parts) {
  Json whole{{"best", nullptr}, {"records", Json::array()}, {"unresolved", Json::array()}};
  for (const Json& part : parts) {
    whole["segments"].push_back(part.at("segments").at(0));
    for (const Json& start : part.at("unresolved")) whole["unresolved"].push_back(start);
    for (const Json& record : part.at("records")) {
      if (!whole["best"].is_null() && spelled_value(record) <= spelled_value(whole["best"])) continue;
      whole["best"] = record;
      whole["records"].push_back(record);
    }
    if (part.contains("total_delay")) {
      whole["total_delay"] = (BigInt{whole.value("total_delay", "0")} + BigInt{part.value("total_delay", "0")}).str();
    }
  }
  return whole;
}

class SearchJobs : public testing::TestWithParam<Goal> {
 protected:
  [[nodiscard]] CollatzUnit pick_unit(std::uint64_t longest) const {
    return pick_unit_from(goal_, pick_number(pick_small(1, 80)), longest);
  }

  const Goal goal_ = GetParam();
  Search device_{goal_};
  const Search twin_{goal_, Target{}};
};

INSTANTIATE_TEST_SUITE_P(, SearchJobs, testing::Values(Goal::kDelay, Goal::kConverge),
                         [](const auto& goal) { return goal_name(goal.param); });

TEST_P(SearchJobs, AnswerForARangeAsItsPartsDoTogether) {
  check_property(8, [&] {
    const CollatzUnit unit = pick_unit(goal_ == Goal::kDelay ? 20'000'000 : 2'000'000'000);
    std::vector<Json> parts;
    for (std::uint64_t i = 0; i < unit.segments; ++i) {
      const std::uint64_t begin = i * unit.count / unit.segments;
      const std::uint64_t end = (i + 1) * unit.count / unit.segments;
      parts.push_back(device_.answer(make_unit(goal_, unit.start + begin, end - begin)));
    }
    expect_same_answer(unit, device_.answer(unit), combine(parts));
  });
}

// The second segment has lower records than the first, so a bar that outlived its job would hide them.
TEST_P(SearchJobs, OfSegmentsThatShareASearcherAnswerAsTheTwinDoes) {
  collatz::SegmentSearches searches{choose_target("cpu:1")};
  const BigInt edge = BigInt{1} << 71;
  for (const auto& [start, count] : std::vector<std::pair<BigInt, std::uint64_t>>{
           {edge - 4000, 3000}, {edge / 2, 2500}, {edge - 3000, 3000}, {edge << 200, 3000}, {1, 9000}, {27, 1}}) {
    const CollatzUnit segment = make_unit(goal_, start, count);
    const std::unique_ptr<Job> job = searches.job_for(segment);
    while (!job->is_finished()) job->advance(Seconds{1});
    expect_same_answer(segment, job->answer(), twin_answer(segment));
  }
}

TEST_P(SearchJobs, CanBeSavedAnywhereAndRestoredOnAnotherDevice) {
  const std::uint32_t step_limit = 600;  // so that the state holds unresolved starts too
  Search twin = twin_;
  twin.step_limit = device_.step_limit = step_limit;
  check_property(10, [&] {
    const CollatzUnit unit = pick_unit(50'000);
    std::unique_ptr<Job> job = twin.make_job(unit);
    for (std::uint64_t moves = pick(1, 4); moves > 0; --moves) {
      const auto stop = static_cast<double>(pick(0, unit.count));
      while (job->progress().done < stop) job->advance({});
      const std::string state = *job->save();
      job = (moves % 2 == 0 ? twin : device_).make_job(unit);
      job->restore(checkpoint::state_from(state));
      EXPECT_TRUE(*job->save() == state);
    }
    while (!job->is_finished()) job->advance({});
    expect_same_answer(unit, job->answer(), twin_answer(unit, step_limit));
  });
}

TEST_P(SearchJobs, SearchARefusedPieceAgainInShorterOnes) {
  device_.tuning.queue_bits = 4;
  check_property(5, [&] {
    const CollatzUnit unit = pick_unit(50'000);
    expect_same_answer(unit, device_.answer(unit), twin_answer(unit));
  });
}

TEST_P(SearchJobs, GiveTheSameAnswerWhenGentle) {
  const CollatzUnit unit = make_unit(goal_, BigInt{1} << 71, 300'000, 3);
  device_.target.gentle = true;
  expect_same_answer(unit, device_.answer(unit), twin_answer(unit));
}

TEST_P(SearchJobs, GiveTheSameAnswerWhenAllIsDoneTwice) {
  device_.target.double_check = true;
  check_property(8, [&] {
    const CollatzUnit unit = pick_unit(200'000);
    expect_same_answer(unit, device_.answer(unit), twin_answer(unit));
  });
}

TEST_P(SearchJobs, GoBackToAStateFromWhichTheAnswerIsTheSame) {
  const CollatzUnit unit = make_unit(goal_, BigInt{1} << 71, 300'000, 500);
  const std::unique_ptr<Job> job = device_.make_job(unit);
  while (job->progress().fraction() < 0.6) job->advance({});
  const std::unique_ptr<Job> again = device_.make_job(unit);
  again->restore(job->last_checked().state);
  EXPECT_GT(again->progress().done, 0);
  while (!again->is_finished()) again->advance({});
  expect_same_answer(unit, again->answer(), twin_answer(unit));
}

TEST_P(SearchJobs, RefuseAStateThatDoesNotFitTheUnit) {
  const std::unique_ptr<Job> longer = twin_.make_job(make_unit(goal_, 1, 200));
  while (!longer->is_finished()) longer->advance({});

  for (const std::string& state : {*longer->save(), longer->save()->substr(0, 20), std::string{}}) {
    EXPECT_THROW(twin_.make_job(make_unit(goal_, 1, 100))->restore(checkpoint::state_from(state)), InputError);
  }
}

TEST_P(SearchJobs, RefuseAStateWithAValueOfTheWrongType) {
  const std::unique_ptr<Job> job = twin_.make_job(make_unit(goal_, 1, 100));
  while (!job->is_finished()) job->advance({});
  const auto expect_refusal = [&](const char* place, const Json& value) {
    Json state = Json::from_cbor(*job->save());
    state[Json::json_pointer{place}] = value;
    std::string bytes;
    Json::to_cbor(state, bytes);
    EXPECT_THROW(twin_.make_job(make_unit(goal_, 1, 100))->restore(checkpoint::state_from(bytes)), InputError)
        << place << value;
  };

  for (const char* place : {"/searched", "/records/1/0", "/unresolved/0"}) {
    for (const Json& number : {Json(-1.5), Json(1e99), Json(-1), Json(99.5)}) expect_refusal(place, number);
  }
  for (const char* list : {"/unresolved", "/records", "/segments"}) {
    for (const Json& no_list : {Json(nullptr), Json(7U), Json::object()}) expect_refusal(list, no_list);
  }
  for (const char* offset : {"/records/1/0", "/unresolved/0", "/segments/0/0/0"}) expect_refusal(offset, 100U);
}

TEST(SearchAnswer, GivesATieToTheSmallestStart) {
  const Json answer = twin_answer(make_unit(Goal::kDelay, 12, 2));  // both take 9 steps
  EXPECT_EQ(answer.at("records").dump(), R"([{"delay":9,"start":"12"}])");
  EXPECT_EQ(answer.at("segments").dump(), R"([{"best":{"delay":9,"start":"12"},"total_delay":"18"}])");
}

TEST(SearchAnswer, HasNoBestWhenNoStartCounts) {
  EXPECT_EQ(twin_answer(make_unit(Goal::kConverge, 4, 2)).dump(),
            R"({"best":null,"records":[],"segments":[{"best":null}],"unresolved":[]})");
}

TEST(SearchAnswer, LeavesAnUnresolvedStartOutOfTheBestAndTheTotal) {
  const Json answer = twin_answer(make_unit(Goal::kDelay, 26, 3), 100);  // they take 10, 111 and 18 steps
  EXPECT_EQ(answer.at("unresolved").dump(), R"(["27"])");
  EXPECT_EQ(answer.at("segments").dump(), R"([{"best":{"delay":18,"start":"28"},"total_delay":"28"}])");
}

}  // namespace
}  // namespace burro::test
