#include "workunits/collatz_unit.h"

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"
#include "workunits/exact_json.h"
#include "workunits/result.h"

namespace burro::test {
namespace {

CollatzUnit parse(const std::string& fields) { return CollatzUnit::parse(parse_exact_json("{" + fields + "}")); }

std::string canonical(const std::string& fields) { return parse(fields).canonical().dump(); }

void expect_refusal(const std::string& fields, const std::string& cause) {
  EXPECT_THAT([&] { parse(fields); }, fails_with<InputError>(cause)) << fields;
}

TEST(CollatzUnit, AllSpellingsHaveOneCanonicalFormWithoutDefaults) {
  for (const char* fields : {
           R"("start": 1000, "count": 500)",
           R"("count": "500", "start": "1,000", "kind": "collatz")",
           R"("start": 1e3, "stop": 1.5e3)",
           R"("start": 1000.0, "stop": 1500, "count": 500)",
           R"("START": "10^3", " Count ": 500, "Goal": " DELAY ")",
           R"("start": 1000, "count": 500, "segments": 256, "arithmetic": 1, "stop": null)",
       }) {
    EXPECT_EQ(canonical(fields), R"({"count":"500","kind":"collatz","start":"1000"})") << fields;
  }
}

TEST(CollatzUnit, TheCanonicalFormKeepsWhatIsNotDefault) {
  EXPECT_EQ(canonical(R"("goal": "converge", "start": 7, "count": 500, "segments": 3)"),
            R"({"count":"500","goal":"converge","kind":"collatz","segments":3,"start":"7"})");
}

TEST(CollatzUnit, TheDigestIsTheSha256OfTheCanonicalForm) {
  // printf '{"count":"500","kind":"collatz","start":"1000"}' | sha256sum
  EXPECT_EQ(unit_digest(parse(R"("start": 1000, "count": 500)").canonical()),
            "382b9f137d37b887564df9264054f0abd839892d0b408d6c3c3655c42dd3bfcc");
}

TEST(CollatzUnit, LongJsonNumbersAreNotRounded) {
  EXPECT_EQ(parse(R"("start": 2369758462291540158831, "count": 1)").start.str(), "2369758462291540158831");
  EXPECT_EQ(parse(R"("start": 9007199254740993.0, "count": 1)").start.str(), "9007199254740993");
  EXPECT_EQ(parse(R"("start": 1e23, "count": 1)").start.str(), "100000000000000000000000");
}

TEST(CollatzUnit, SegmentsAreClampedToTheCount) {
  EXPECT_EQ(parse(R"("start": 1, "count": 10)").segments, 10U);
  EXPECT_EQ(canonical(R"("start": 1, "count": 10, "segments": 99)"), canonical(R"("start": 1, "count": 10)"));
}

TEST(CollatzUnit, EachLimitCanBeReached) {
  const CollatzUnit unit = parse(R"("start": "2^512 - 2^56", "stop": "2^512", "segments": 65536)");
  EXPECT_EQ(unit.count, std::uint64_t{1} << 56);
  EXPECT_EQ(unit.segments, 65536U);
}

TEST(CollatzUnit, NoLimitCanBePassed) {
  expect_refusal(R"("start": 0, "count": 1)", R"("start" must be at least 1)");
  expect_refusal(R"("start": -5, "count": 1)", R"("start" must be at least 1)");
  expect_refusal(R"("start": 1, "count": 0)", R"("count" must be at least 1)");
  expect_refusal(R"("start": 5, "stop": 5)", R"("stop" must be above "start")");
  expect_refusal(R"("start": "2^512 - 1", "count": 2)", "past the limit of 2^512");
  expect_refusal(R"("start": 1, "count": "2^56 + 1")", "more than 2^56 starts");
  expect_refusal(R"("start": 1, "count": "2^64 + 1")", "more than 2^56 starts");
  expect_refusal(R"("start": 1, "count": 9, "segments": 0)", "from 1 to 65536");
  expect_refusal(R"("start": 1, "count": 9, "segments": 65537)", "from 1 to 65536");
  expect_refusal(R"("start": 1, "count": 9, "arithmetic": 2)", R"(only knows "arithmetic": 1)");
}

TEST(CollatzUnit, AMistakeNamesItsKey) {
  expect_refusal(R"("count": 1)", R"("start" is missing)");
  expect_refusal(R"("start": 1)", R"("count" (or "stop") is missing)");
  expect_refusal(R"("start": 1, "count": 5, "stop": 5)", R"("count" and "stop" disagree)");
  expect_refusal(R"("start": 1.5, "count": 1)", R"("start": "1.5" is not a whole number)");
  expect_refusal(R"("start": 1, "count": [1])", R"("count": expected a whole number, but found a JSON array)");
  expect_refusal(R"("start": 1, "count": 1, "goal": 2)", R"("goal" must be one of delay, converge)");
}

TEST(CollatzUnit, AnUnknownWordGetsTheNearestOrAllChoices) {
  expect_refusal(R"("start": 1, "cuont": 1)", R"(unknown key "cuont"; did you mean "count"?)");
  expect_refusal(R"("start": 1, "count": 1, "goal": "convrge")", R"(did you mean "converge"?)");
  expect_refusal(R"("start": 1, "count": 1, "goal": "height")", "the choices are delay, converge");
}

TEST(CollatzUnit, SegmentsBeginWhereTheFormulaSaysWithoutOverflow) {
  check_property(300, [] {
    const CollatzUnit unit{.count = pick(65536, std::uint64_t{1} << 56), .segments = pick_small(1, 65536)};
    const std::uint32_t index = pick_small(0, unit.segments);
    EXPECT_EQ(unit.segment_offset(index), BigInt{unit.count} * index / unit.segments);
  });
}

TEST(CollatzUnit, TheNameOfABoincUnitOrTaskStandsForAUnit) {
  for (const char* name :
       {"solo_collatz_2369758462291540158831_824633720832", "Solo_Collatz_2369758462291540158831_824633720832_1"}) {
    EXPECT_EQ(CollatzUnit::parse(collatz_unit_from_name(name).value()).canonical().dump(),
              R"({"count":"824633720832","kind":"collatz","start":"2369758462291540158831"})");
  }
  for (const char* name : {"solo_collatz_5", "solo_collatz_5_", "solo_collatz_5_6.json", "collatz_5_6_7", ""}) {
    EXPECT_FALSE(collatz_unit_from_name(name).has_value()) << name;
  }
}

}  // namespace
}  // namespace burro::test
