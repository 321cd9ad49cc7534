#include "workunits/unit_file.h"

#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/harness/paths.h"
#include "tests/harness/temporary_folder.h"
#include "worker/kinds.h"

namespace burro::test {
namespace {

constexpr std::string_view kUnit = R"({"kind": "collatz", "start": 27, "count": 10})";

class UnitFile : public testing::Test {
 protected:
  std::vector<std::string> describe(std::string_view text) {
    folder_.write("unit.json", text);
    return load_unit(folder_ / "unit.json")->describe();
  }

  void expect_refusal(std::string_view text, const std::string& cause) {
    EXPECT_THAT([&] { describe(text); },
                testing::AllOf(fails_with<InputError>("unit.json: "), fails_with<InputError>(cause)));
  }

  TemporaryFolder folder_;
};

TEST_F(UnitFile, MayBeSavedByAnyEditor) {
  for (const char* text : {
           "\xef\xbb\xbf{\"kind\": \"collatz\", \"start\": 27, \"count\": 10}",
           "\r\n{\r\n\t\"kind\": \"collatz\",\r\n\t\"start\": 27,\r\n\t\"count\": 10\r\n}\r\n\r\n",
           "// A trial\n{\"kind\": \"collatz\", /* famous */ \"start\": 27, \"count\": 10} // no newline",
           R"({"KIND": "Collatz", "Start": 27, "Count": 10})",
       }) {
    EXPECT_EQ(describe(text), describe(kUnit)) << text;
  }
}

TEST_F(UnitFile, InUtf16IsToldHowToBeSaved) {
  std::string little_endian;
  for (const char letter : kUnit) little_endian += {letter, '\0'};
  const std::string big_endian = '\0' + little_endian.substr(0, little_endian.size() - 1);

  for (const std::string& text : {little_endian, "\xff\xfe" + little_endian, big_endian, "\xfe\xff" + big_endian}) {
    expect_refusal(text, "UTF-16 text does; save it as UTF-8");
  }
}

TEST_F(UnitFile, IsNotCutShortAtAZeroByte) { expect_refusal(std::string{kUnit} + '\0' + "more", "zero bytes"); }

TEST_F(UnitFile, WithBadSyntaxIsToldWhere) {
  expect_refusal("{\"kind\": \"collatz\",\n \"start\": 27,,\n}", "line 2, column 14");
  expect_refusal(kUnit.substr(0, 20), "unexpected end of input");
  expect_refusal(std::string{kUnit}.append(kUnit), "expected end of input");
}

TEST_F(UnitFile, ThatHoldsNoUnitIsToldWhy) {
  expect_refusal(" \n", "the file is empty");
  expect_refusal("[1, 2]", "expected a JSON object");
  expect_refusal(R"({"start": 1, "count": 1})", R"("kind" is missing; the choices are collatz)");
  expect_refusal(R"({"kind": "colatz"})", R"(did you mean "collatz"?)");
  expect_refusal(R"({"start": 1, "Start": 2})", R"(the key "start" appears twice)");
}

TEST_F(UnitFile, CannotExhaustTheStackOrTheMemory) {
  expect_refusal(std::string(100'000, '['), "nested more than 32 deep");
  expect_refusal(std::string(kMaxUnitBytes + 1, ' '), "larger than the limit of 1 MiB");
}

TEST_F(UnitFile, ThatIsMissingIsNamed) {
  EXPECT_THAT([&] { load_unit(folder_ / "gone.json"); }, fails_with<InputError>("gone.json: No such file"));
}

TEST_F(UnitFile, EveryExampleOpens) {
  int examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator{source_file("workunits/examples")}) {
    if (entry.path().extension() != ".json") continue;
    // This one starts from a run, which the test of docs/tables.md makes first.
    if (entry.path().filename() == "orchard_north.json") continue;
    EXPECT_NO_THROW(load_unit(entry.path())) << entry.path();
    ++examples;
  }
  EXPECT_GE(examples, 2);
}

}  // namespace
}  // namespace burro::test
