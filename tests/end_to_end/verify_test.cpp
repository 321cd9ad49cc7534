// The commands that read a result of `verify`, and the checks of a device that searches one.
#include <nlohmann/json.hpp>

#include "tests/harness/paths.h"
#include "tests/harness/program_fixture.h"
#include "tests/harness/test_device.h"
#include "workunits/result.h"

namespace burro::test {
namespace {

using testing::HasSubstr;

class VerifyResults : public ProgramTest {
 protected:
  VerifyResults() { copy(source_file("tests/formats/verify_1"), folder_.path()); }

  void forge(const std::string& patch) const {
    const Json forged = Json::parse(folder_.read("result.json")).patch(Json::parse(patch));
    folder_.write("forged/result.json", result_text(forged.at("unit"), forged));
  }

  [[nodiscard]] Outcome check(const std::string& file, const std::string& audits) const {
    return run_to_end(burro({"check", file, "--audit", audits, "--device", "cpu:1"}));
  }
};

TEST_F(VerifyResults, PassACheckAndAnAudit) { EXPECT_THAT(check("result.json", "3"), exits(0)); }

TEST_F(VerifyResults, FailACheckIfAListOrATotalIsFalse) {
  for (const char* patch :
       {R"([{"op": "replace", "path": "/glides/0/glide", "value": 1258}])",
        R"([{"op": "replace", "path": "/peaks/0/peak", "value": "1"}])",
        R"([{"op": "copy", "from": "/glides/0", "path": "/glides/0"}])", R"([{"op": "remove", "path": "/peaks/0"}])",
        R"([{"op": "add", "path": "/unresolved/0", "value": "4294967323"}])",
        R"([{"op": "replace", "path": "/total_excess", "value": "1"}])"}) {
    forge(patch);
    EXPECT_THAT(check("forged/result.json", "0"), exits(1)) << patch;
  }
}

TEST_F(VerifyResults, ThatHideAStartFailOnlyAnAuditAndDifferInItsSegment) {
  forge(R"([{"op": "remove", "path": "/peaks/0"}, {"op": "remove", "path": "/glides/0"}])");
  EXPECT_THAT(check("forged/result.json", "0"), exits(0));
  EXPECT_THAT(check("forged/result.json", "3").out, HasSubstr("a new search gives"));
  const Json parting = Json::parse(run_to_end(burro({"compare", "result.json", "forged/result.json", "--json"})).out);
  EXPECT_EQ(parting.at("parting").at("segments_that_differ"), 1);
}

TEST_F(VerifyResults, AreShownWithTheirUnitAndCheckpoint) {
  EXPECT_THAT(answer_of({"show", "result.json"}), HasSubstr("274133054632352106267"));
  EXPECT_THAT(answer_of({"show", "unit.json", "--json"}), HasSubstr("expected_glides"));
  EXPECT_THAT(answer_of({"show", "checkpoint", "--json"}), HasSubstr("slices_searched"));
}

TEST_F(VerifyResults, AreNotGivenByADeviceThatMissesClasses) {
  play_fault("idle-kernel");
  environment_.emplace_back("BURRO_TEST_KERNEL=sift_paths");
  EXPECT_THAT(run_to_end(burro_run(test_device_name())).err, HasSubstr("missed some of the"));
  EXPECT_FALSE(folder_.has("out/result.json"));
}

}  // namespace
}  // namespace burro::test
