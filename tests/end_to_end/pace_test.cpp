// The options that leave a part of the machine to its owner.
#include "tests/harness/program_fixture.h"

namespace burro::test {
namespace {

using PaceOptions = ProgramTest;

TEST_F(PaceOptions, ChangeNoResult) {
  write_unit("converge", "2^71", "1e8");
  const std::string expected = unbroken_result("cpu");
  EXPECT_EQ(answer_of({"run", "unit.json", "--device", "pocl", "--gpu-share", "60%", "--json"}), expected);
  const Outcome outcome = run_to_end(burro({"run", "unit.json", "--threads", "3", "--fresh", "--json"}));
  EXPECT_THAT(outcome, exits(0, ", 3 threads)"));
  EXPECT_EQ(outcome.out, expected);
}

TEST_F(PaceOptions, SayWhenTheyAreWrongOrDoNotApply) {
  write_unit("converge", "2^71", "1000");
  for (const char* typed : {"0.5", "101", "nan", "half"})
    EXPECT_THAT(run_to_end(burro({"run", "unit.json", "--gpu-share", typed})), exits(2, "from 1 to 100"));
  EXPECT_THAT(run_to_end(burro({"run", "unit.json", "--device", "host", "--gpu-share", "5", "--threads", "2"})),
              testing::AllOf(exits(0, "--gpu-share needs an OpenCL device"), exits(0, "--threads is for the CPU")));
}

}  // namespace
}  // namespace burro::test
