#include "workunits/verify_unit.h"

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "workunits/exact_json.h"

namespace burro::test {
namespace {

VerifyUnit parse_part(const std::string& fields) {
  return VerifyUnit::parse(parse_exact_json(R"({"goal": "verify", )" + fields + "}"));
}

TEST(VerifyUnit, HasOneCanonicalFormWithoutDefaults) {
  EXPECT_EQ(parse_part(R"("start": "2^32", "stop": "2^33", "part": 1, "parts": 1, "min_glide": 1024, "min_rise": 56)")
                .canonical()
                .dump(),
            R"({"count":"4294967296","goal":"verify","kind":"collatz","start":"4294967296"})");
}

TEST(VerifyUnit, RefusesWhatIsPastItsLimits) {
  for (const auto& [fields, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"("start": "2^32 - 1", "count": "2^20")", "at least 2^32"},
           {R"("start": "2^32", "count": 65535)", "2^16 to 2^80"},
           {R"("start": "2^32", "count": "2^80 + 1")", "2^16 to 2^80"},
           {R"("start": "2^32", "count": "2^20", "part": 3, "parts": 2)", R"(from 1 to "parts")"},
           {R"("start": "2^32", "count": "2^20", "parts": "2^53 + 1")", "parts"},
           {R"("start": "2^32", "count": "2^20", "min_glide": 512)", "min_glide"},
           {R"("start": "2^32", "count": "2^20", "min_rise": 39)", "min_rise"},
           {R"("start": "2^71", "count": "2^71")", R"(give "min_glide": )"}}) {
    const auto attempt = [text = fields] { parse_part(text); };
    EXPECT_THAT(attempt, fails_with<InputError>(cause)) << fields;
  }
}

}  // namespace
}  // namespace burro::test
