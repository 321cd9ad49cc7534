// Files that earlier versions wrote still open. tests/formats/ keeps a unit, its result and a checkpoint from the
// middle of its run, for each format. They are never made again: a new format adds a folder.
#include "tests/harness/paths.h"
#include "tests/harness/program_fixture.h"

namespace burro::test {
namespace {

class KeptFiles : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  KeptFiles() {
    copy(source_file("tests/formats/" + GetParam()), folder_.path());
    create_directory(folder_ / "out");
  }

  void expect_kept_result(const std::string& logged) {
    const Outcome outcome = run_to_end(burro_run("host", {"--json"}));
    EXPECT_THAT(outcome, exits(0, logged));
    EXPECT_EQ(outcome.out, folder_.read("result.json"));
  }
};

INSTANTIATE_TEST_SUITE_P(, KeptFiles, testing::Values("delay_1", "converge_1"),
                         [](const auto& folder) { return folder.param; });

TEST_P(KeptFiles, TheUnitGivesTheSameBytes) { expect_kept_result("Wrote"); }

TEST_P(KeptFiles, TheCheckpointResumesToTheSameBytes) {
  copy(folder_ / "checkpoint", folder_ / "out");
  expect_kept_result("Resuming at");
}

TEST_P(KeptFiles, TheResultIsKnownAsTheUnitsOwn) {
  copy(folder_ / "result.json", folder_ / "out");
  expect_kept_result("finished already");
}

}  // namespace
}  // namespace burro::test
