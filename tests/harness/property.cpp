#include "tests/harness/property.h"

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>
#include <sstream>

namespace burro::test {
namespace {

// Hands GoogleTest's failures to RapidCheck, so that only the shrunk case is reported.
void run_case(const std::function<void()>& property) {
  testing::TestPartResultArray results;
  {
    const testing::ScopedFakeTestPartResultReporter reporter{&results};
    property();
  }
  for (int i = 0; i < results.size(); ++i) {
    if (results.GetTestPartResult(i).failed()) RC_FAIL(testing::PrintToString(results.GetTestPartResult(i)));
  }
}

}  // namespace

void check_property(int cases, const std::function<void()>& property) {
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = cases;
  // Each check gets cases of its own, which do not depend on what other tests ran before.
  static std::map<std::string, std::uint64_t> checks_by_test;
  const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
  parameters.seed += std::hash<std::string>{}(test) + checks_by_test[test]++;
  const rc::detail::TestResult result =
      rc::detail::checkTestable([&] { run_case(property); }, rc::detail::TestMetadata{}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

std::uint64_t pick(std::uint64_t least, std::uint64_t most) {
  // At full size, even the first cases draw from the whole range.
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

}  // namespace burro::test
