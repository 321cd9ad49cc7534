#include "tests/harness/collatz_search.h"

#include <gtest/gtest.h>

#include <thread>

#include "tests/harness/property.h"
#include "tests/harness/test_device.h"
#include "worker/jobs/collatz/job.h"
#include "worker/jobs/collatz/record_tally.h"
#include "worker/jobs/collatz/search_unit.h"

namespace burro::test {

std::string goal_name(Goal goal) { return std::string{name_of(goal)}; }

CollatzUnit make_unit(Goal goal, const BigInt& start, std::uint64_t count, std::uint32_t segments) {
  return CollatzUnit::parse(
      {{"goal", goal_name(goal)}, {"start", start.str()}, {"count", count}, {"segments", segments}});
}

BigInt pick_number(unsigned bits) {
  BigInt number = 1;
  while (bit_length(number) < bits) number = (number << 32) + pick(0, 0xffffffff);
  return number >> (bit_length(number) - bits);
}

CollatzUnit pick_unit_from(Goal goal, const BigInt& start, std::uint64_t longest) {
  const std::uint64_t count = pick(1, longest);
  const BigInt last_start = (BigInt{1} << CollatzUnit::kStopBits) - count;
  return make_unit(goal, std::clamp(start, BigInt{1}, last_start), count, pick_small(1, 5));
}

Search::Search(Goal goal) : Search{goal, test_target()} {}

Search::Search(Goal goal, Target where) : target{std::move(where)}, tuning{collatz::default_tuning(goal, target)} {}

std::unique_ptr<collatz::Searcher> Search::make_searcher(const CollatzUnit& unit) const {
  collatz::SearchSpec spec = collatz::unit_of(unit)->spec();
  spec.step_limit = step_limit;
  return collatz::make_searcher(spec, target, tuning);
}

std::unique_ptr<Job> Search::make_job(const CollatzUnit& unit) const {
  return std::make_unique<collatz::SearchJob>(collatz::unit_of(unit)->make_tally(), make_searcher(unit), target);
}

Json Search::answer(const CollatzUnit& unit) const {
  const std::unique_ptr<Job> job = make_job(unit);
  while (!job->is_finished()) job->advance(Seconds{1});
  return job->answer();
}

Search::Trace Search::in_long_pieces(const CollatzUnit& unit) const {
  const std::unique_ptr<collatz::Searcher> searcher = make_searcher(unit);
  collatz::RecordTally tally{unit};
  Trace trace;
  for (std::uint64_t wanted = 256; tally.searched() < unit.count;) {
    const std::uint64_t offset = tally.searched();
    const std::uint64_t count = std::min({wanted, tally.farthest_end(offset) - offset, searcher->longest_piece()});
    const collatz::PendingPiece piece = searcher->start({unit.start + offset, count}, tally.bars(offset));
    while (!piece.is_ready()) std::this_thread::sleep_for(std::chrono::microseconds{200});
    if (const auto findings = piece.collect()) {
      tally.add(count, *findings);
      trace.longest_piece = std::max(trace.longest_piece, count);
      wanted = std::min(16 * wanted, unit.count);
    } else {
      if (count == 1) throw std::runtime_error{"a single start was refused"};
      ++trace.refused_pieces;
      wanted = count / 2;
    }
  }
  trace.answer = tally.answer();
  return trace;
}

Json twin_answer(const CollatzUnit& unit, std::uint32_t step_limit) {
  Search twin{unit.goal, Target{}};
  twin.step_limit = step_limit;
  return twin.answer(unit);
}

void expect_same_answer(const CollatzUnit& unit, const Json& actual, const Json& expected) {
  constexpr std::size_t kLongestPatch = 1500;
  EXPECT_TRUE(actual == expected) << unit.canonical() << " needs this patch to be right: "
                                  << Json::diff(actual, expected).dump().substr(0, kLongestPatch);
}

}  // namespace burro::test
