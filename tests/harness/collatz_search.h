// Collatz ranges to search, and ways to search them inside the test's own process.
#pragma once

#include <memory>
#include <nlohmann/json.hpp>

#include "kernels/collatz/searcher.h"
#include "worker/run/job.h"
#include "workunits/collatz_unit.h"

namespace burro::test {

using collatz::Goal;

std::string goal_name(Goal goal);
CollatzUnit make_unit(Goal goal, const BigInt& start, std::uint64_t count, std::uint32_t segments = 1);

// For check_property(): a number of exactly so many bits.
BigInt pick_number(unsigned bits);
// For check_property(): a range of up to `longest` starts, in a few segments. It is moved if it would pass a limit.
CollatzUnit pick_unit_from(Goal goal, const BigInt& start, std::uint64_t longest);

// One way to search: at first the test device with its default tuning, which a test then changes.
struct Search {
  explicit Search(Goal goal);
  Search(Goal goal, Target where);

  Target target;
  collatz::Tuning tuning;
  std::uint32_t step_limit = collatz::kStepLimit;

  // As the program does it: the lengths of the pieces depend on time.
  [[nodiscard]] std::unique_ptr<Job> make_job(const CollatzUnit& unit) const;
  [[nodiscard]] Json answer(const CollatzUnit& unit) const;

  struct Trace {
    Json answer;
    std::uint64_t longest_piece = 0;  // that had an answer
    int refused_pieces = 0;
  };

  // In pieces that grow sixteenfold whatever the time, so that even a slow device meets the deep sieves.
  // With one segment, a piece holds over 45% of the range unless the searcher refuses it.
  [[nodiscard]] Trace in_long_pieces(const CollatzUnit& unit) const;

 private:
  [[nodiscard]] std::unique_ptr<collatz::Searcher> make_searcher(const CollatzUnit& unit) const;
};

Json twin_answer(const CollatzUnit& unit, std::uint32_t step_limit = collatz::kStepLimit);

// Says which unit it was and where the answers part, rather than print them whole.
void expect_same_answer(const CollatzUnit& unit, const Json& actual, const Json& expected);

}  // namespace burro::test
