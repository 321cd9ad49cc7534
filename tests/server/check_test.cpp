// `burro check`, against forgeries that are laid out just as Burro lays out a result.
#include "support/sha256.h"
#include "tests/server/project_fixture.h"
#include "workunits/result.h"

namespace burro::test {
namespace {

class Check : public ProjectTest {
 protected:
  Json honest_result() const {
    EXPECT_THAT(run_to_end(burro_run("host", {"--fresh"})), exits(0));
    EXPECT_THAT(run_to_end(burro({"check", "out"})), exits(0));
    return Json::parse(folder_.read("out/result.json"));
  }

  [[nodiscard]] Outcome check(const Json& forged, const std::string& audits = "0",
                              const std::string& device = "host") const {
    folder_.write("out/result.json", result_text(forged.at("unit"), forged));
    return run_to_end(burro({"check", "out/result.json", "--audit", audits, "--device", device}));
  }
};

std::string plus(const Json& number, int step) { return std::to_string(std::stoll(number.get<std::string>()) + step); }

TEST_F(Check, FindsAChangeToAnyValueOfASearch) {
  for (const char* goal : {"delay", "converge", "glide"}) {
    write_unit(goal, goal == std::string_view{"glide"} ? "63728002" : "1000", "900", 3);
    const Json honest = honest_result();
    EXPECT_THAT(check(honest, "3"), exits(0));
    const Json values = honest.flatten();
    for (const auto& item : values.items()) {
      const auto is_named = [&](const char* name) { return item.key().ends_with(name); };
      if (std::ranges::none_of(std::array{"start", "delay", "peak", "glide", "excess"}, is_named)) continue;
      Json forged = honest;
      forged[Json::json_pointer{item.key()}] =
          item.value().is_string() ? Json(plus(item.value(), 1)) : Json(item.value().get<int>() + 1);
      EXPECT_THAT(check(forged, "3"), exits(1)) << item.key();
    }
  }
}

TEST_F(Check, OnlyAnAuditFindsWorkThatWasLeftOut) {
  write_unit("delay", "1000", "900", 3);
  const Json honest = honest_result();
  Json guessed_totals = honest;
  for (Json* total : {&guessed_totals["total_delay"], &guessed_totals["segments"][1]["total_delay"]})
    *total = plus(*total, -7);
  Json missed_record = honest;
  missed_record["records"].erase(1);
  for (const Json* forged : {&guessed_totals, &missed_record}) {
    EXPECT_THAT(check(*forged), exits(0));
    EXPECT_THAT(check(*forged, "3").out, testing::HasSubstr("a new search gives"));
  }
}

TEST_F(Check, OnlyAnAuditFindsALongGlideThatWasMissed) {
  write_unit("glide", "1", "2^28", 1);
  ASSERT_THAT(run_to_end(burro_run("cpu")), exits(0));
  Json forged = Json::parse(folder_.read("out/result.json"));
  EXPECT_THAT(check(forged, "1", "cpu"), exits(0));
  forged["segments"][0]["total_excess"] = forged["total_excess"] = plus(forged["total_excess"], -101);  // of 63728127
  EXPECT_THAT(check(forged), exits(0));
  EXPECT_THAT(check(forged, "1", "cpu").out, testing::HasSubstr("a new search gives"));
}

TEST_F(Check, FindsAFalseUnresolvedStartAMissingSegmentAndAStrayField) {
  write_unit("delay", "1000", "900", 3);
  const Json honest = honest_result();
  for (const char* patch :
       {R"([{"op": "add", "path": "/unresolved/0", "value": "1001"}])", R"([{"op": "remove", "path": "/segments/2"}])",
        R"([{"op": "add", "path": "/note", "value": 1}])", R"([{"op": "add", "path": "/best", "value": []}])"}) {
    EXPECT_THAT(check(honest.patch(Json::parse(patch))), exits(1)) << patch;
  }
}

TEST_F(Check, HoldsAModelToItsDigestAndItsNet) {
  const Json honest = honest_result();
  Json fewer_epochs = honest;
  fewer_epochs["epochs"].erase(1);
  EXPECT_THAT(check(fewer_epochs), exits(1));
  for (const double epochs : {2.5, -1.5, 1e99}) {
    Json odd_length = honest;
    odd_length["unit"]["epochs"] = epochs;
    EXPECT_THAT(check(odd_length).out, testing::HasSubstr("a whole number was expected"));
  }
  EXPECT_THAT(check(honest, "1"), exits(2, "run its unit again"));

  write_training_unit(2, "'net': '3n'");
  static_cast<void>(honest_result());
  EXPECT_THAT(check(honest).out, testing::HasSubstr("does not have the result's digest"));
  Json other_net = honest;
  other_net["model"] = sha256(folder_.read("out/model.safetensors"));
  EXPECT_THAT(check(other_net).out, testing::HasSubstr("another net"));
}

}  // namespace
}  // namespace burro::test
