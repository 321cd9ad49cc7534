#include "server/campaigns/range/verification.h"

#include <gtest/gtest.h>

#include <set>

#include "server/campaigns/range/candidates.h"
#include "tests/harness/property.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::test {
namespace {

using server::kGlides;
using server::kPeaks;
using server::Listing;
using server::Starts;
using server::Verification;

// A made-up range in which every start's value is known. Its listed starts arrive in any order.
struct MadeUpRange {
  std::set<BigInt> records;
  Json candidates = Json::array();

  MadeUpRange(const Verification& verification, const Listing& listing) {
    std::vector<Json> listed;
    BigInt best = 0;
    for (BigInt start = verification.range.start; start < verification.range.stop; ++start) {
      const BigInt value = &listing == &kGlides ? BigInt{pick(1, 40)} : start * pick(1, 4) + pick(1, 40);
      if (value > best) records.insert(start);
      best = std::max(best, value);
      const Json entry = collatz::spelled(listing.goal, start, value);
      const auto place = listed.begin() + static_cast<std::ptrdiff_t>(pick(0, listed.size()));
      if (verification.reaches_threshold(listing, entry)) listed.insert(place, entry);
    }
    for (const Json& entry : listed) server::add_candidates(candidates, Json::array({entry}));
  }
};

TEST(Verification, CallsOnlyRecordsRecordsAndMissesNoneWhereItIsComplete) {
  check_property(200, [] {
    const Verification verification{{1, 40}, {pick(30, 40), pick(2, 3)}, true, {}};
    for (const Listing* listing : server::kListings) {
      const MadeUpRange range{verification, *listing};
      const Json standing = verification.standing(*listing, range.candidates);
      std::set<BigInt> missing = range.records;
      for (const Json& entry : standing) EXPECT_EQ(missing.erase(collatz::start_in(entry)), 1);
      for (const Starts& span : verification.complete_spans(*listing, standing))
        EXPECT_EQ(missing.lower_bound(span.start), missing.lower_bound(span.stop));
    }
  });
}

std::string spans_text(const Verification& verification, const Listing& listing, const std::string& candidates) {
  std::string text;
  for (const Starts& span :
       verification.complete_spans(listing, verification.standing(listing, Json::parse(candidates))))
    text += "[" + span.start.str() + "," + span.stop.str() + ")";
  return text;
}

// These are path records of Oliveira e Silva.
TEST(Verification, APathRecordCoversTheStartsUpToItsPeakOverTheRise) {
  const std::string records = R"([{"start": "3716509988199", "peak": "207936463344549949044875464"},
                                  {"start": "9016346070511", "peak": "252229527183443335194424192"}])";
  Verification verification{{BigInt{1} << 32, BigInt{1} << 50}, {1000, 40}, true, {}};
  EXPECT_EQ(spans_text(verification, kPeaks, records), "[3716509988199,229401418604033)");
  verification.thresholds.min_rise = 45;
  EXPECT_EQ(spans_text(verification, kPeaks, records), "[3716509988199,5909909741165)");
}

TEST(Verification, ClaimsNothingWithoutAllPartsOrBeyondAnUnresolvedStart) {
  const std::string record = R"([{"start": "12235060455", "glide": 892}])";
  Verification verification{{BigInt{1} << 32, 20'000'000'000}, {731, 40}, false, {}};
  EXPECT_EQ(spans_text(verification, kGlides, record), "");
  EXPECT_FALSE(verification.is_record(Json::parse(record).at(0)));
  verification.has_all_parts = true;
  EXPECT_EQ(spans_text(verification, kGlides, record), "[12235060455,20000000000)");
  verification.thresholds.min_glide = 730;
  EXPECT_EQ(spans_text(verification, kGlides, record), "[4294967296,20000000000)");
  verification.least_unresolved = 5'000'000'000;
  EXPECT_EQ(spans_text(verification, kGlides, record), "[4294967296,5000000000)");
  EXPECT_FALSE(verification.is_record(Json::parse(record).at(0)));
}

}  // namespace
}  // namespace burro::test
