#include "worker/boinc/task_log.h"

#include <gmock/gmock.h>

#include <fstream>

#include "tests/harness/temporary_folder.h"

namespace burro::boinc {
namespace {

TEST(TaskLog, KeepsItsFirstAndLatestLinesWholeHoweverLongItGoesOn) {
  const test::TemporaryFolder folder;
  std::ofstream stream{folder / "log", std::ios::app};
  constexpr int kLines = 20'000;
  for (int i = 0; i <= kLines; ++i) {
    trim_log(folder / "log");
    stream << "line " << i << " ends here" << std::endl;
    ASSERT_LT(std::filesystem::file_size(folder / "log"), 63'000U);
  }
  EXPECT_THAT(folder.read("log"),
              testing::AllOf(testing::StartsWith("line 0 ends"), testing::EndsWith("line 20000 ends here\n"),
                             testing::HasSubstr("ends here\n[older lines were cut here]\nline ")));
}

TEST(TaskLog, RepeatsEventsButOnlyDetailsThatChanged) {
  const test::TemporaryFolder folder;
  folder.write("log", "10:00:00.000 Driver 1.10\n10:00:00.001 Suspending\n");
  const log::Editor edit = task_log_editor(folder / "log", {});
  EXPECT_EQ(edit("Driver 1.10", log::Line::kDetail), std::nullopt);
  EXPECT_EQ(edit("Driver 1.1", log::Line::kDetail), "Driver 1.1");
  EXPECT_EQ(edit("Suspending", log::Line::kEvent), "Suspending");
}

}  // namespace
}  // namespace burro::boinc
