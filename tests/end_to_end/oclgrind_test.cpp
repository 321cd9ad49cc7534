// Oclgrind emulates a device, and logs every bad access, data race and misused call.
#include <set>
#include <sstream>

#include "tests/harness/paths.h"
#include "tests/harness/program_fixture.h"

namespace burro::test {
namespace {

std::set<std::string> words_after(const std::string& label, const std::string& log) {
  std::set<std::string> found;
  std::istringstream words{log};
  for (std::string word; words >> word;) {
    if (word == label && words >> word) found.insert(word.substr(0, word.find(':')));
  }
  return found;
}

class Oclgrind : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  Outcome expect_clean_run(Command command) {
    // The optimiser and forced inlining both bring in LLVM instructions that Oclgrind 21.10 does not know.
    command.environment.emplace_back("OCLGRIND_BUILD_OPTIONS=-cl-opt-disable -Dalways_inline=");
    // Those options are in no cache key, so a program built without them must not be found.
    command.environment.push_back("XDG_CACHE_HOME=" + (folder_ / "cache").string());
    const Words oclgrind{"oclgrind", "--data-races", "--check-api", "--log", folder_ / "findings"};
    command.words.insert(command.words.begin(), oclgrind.begin(), oclgrind.end());
    Outcome outcome = run_to_end(command);
    EXPECT_THAT(outcome, exits(0));
    EXPECT_EQ(folder_.read("findings").substr(0, 3000), "");
    return outcome;
  }
};

INSTANTIATE_TEST_SUITE_P(, Oclgrind, testing::Values("delay", "converge", "glide", "verify"),
                         [](const auto& goal) { return goal.param; });

TEST_P(Oclgrind, FindsNothingInARun) {
  write_unit(GetParam(), "2^71 - 100", GetParam() == "verify" ? "2^16" : "600", 2);
  expect_clean_run(burro_run("oclgrind"));
  EXPECT_EQ(folder_.read("out/result.json"), unbroken_result("host"));
}

// A run sizes its pieces by time, and on an emulator they never grow long enough for a sieve. This test's pieces do.
TEST_P(Oclgrind, FindsNothingInAnyKernelWithASieve) {
  const std::string test = GetParam() == "verify" ? "PartsOnDevice.MatchTheTwinOnASmallRange"
                                                  : "Kernels.MatchTheTwinOnASmallRange/" + GetParam();
  const Outcome outcome = expect_clean_run({.words = {built_file("burro-search-tests"), "--gtest_filter=" + test},
                                            .environment = {"BURRO_TEST_DEVICE=oclgrind"}});

  const std::set<std::string> built = words_after("Kernel", outcome.err);
  EXPECT_FALSE(built.empty());
  EXPECT_THAT(words_after("Profile:", outcome.err), testing::IsSupersetOf(built)) << "a kernel was never launched";
}

}  // namespace
}  // namespace burro::test
