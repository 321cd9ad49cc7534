// Arithmetic 2 as users meet it: on each path that a device without a GPU can take, and when a path fails.
#include <nlohmann/json.hpp>

#include "tests/harness/fallbacks.h"
#include "tests/harness/training_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class EightBits : public TrainingProgramTest {
 protected:
  EightBits() { write_epochs(1); }

  void write_epochs(unsigned epochs) const {
    write_training_unit(epochs, "'arithmetic': 2, 'net': '4c3z-relu-6c3z-relu-9n-relu-3n'");
  }

  Outcome run_on_amd(const std::string& fault, const Words& options = {}) {
    return run_on("Advanced Micro Devices, Inc.", fault, options);
  }

  // It adds to the environment, and then clears it.
  Outcome run_on(const std::string& vendor, const std::string& fault, const Words& options = {}) {
    pretend_gpus(vendor);
    if (!fault.empty()) play_fault(fault);
    // A cached program would hide the compiler's fault.
    environment_.push_back("XDG_CACHE_HOME=" + (folder_ / ("cache-" + fault)).string());
    const Outcome outcome = run_to_end(burro_run("0", options));
    environment_.clear();
    return outcome;
  }
};

TEST_F(EightBits, LearnAndAreKeptInTheModelForPredictions) {
  write_epochs(3);
  const auto result = nlohmann::json::parse(run_to_end(burro_run("cpu", {"--json"})).out);
  EXPECT_EQ(result.at("unit").at("arithmetic"), 2);
  EXPECT_GT(result.at("epochs").back().at("test_accuracy"), 0.9);
  EXPECT_EQ(outputs(), unbroken_outputs());
  answer_of({"check", "out"});
  EXPECT_THAT(answer_of({"show", "unit.json"}), HasSubstr("conv2, dense1"));

  const std::string predictions = answer_of({"predict", "out", "test_x", "--device", "cpu"});
  EXPECT_EQ(predictions, answer_of({"predict", "out", "test_x", "--device", "host"}));
  std::string model = folder_.read("out/model.safetensors");
  const std::string key = R"("arithmetic":")";
  model.at(model.find(key) + key.size()) = '1';
  folder_.write("in_floats", model);
  EXPECT_NE(predictions, answer_of({"predict", "in_floats", "test_x", "--device", "cpu"}));
}

TEST_F(EightBits, WarnOfASettingThatChangesNothing) {
  EXPECT_THAT(run_to_end(burro_run("cpu", {"--integers", "mma"})), exits(0, "the CPU engine has no integer path mma"));
  write_training_unit(1, "'arithmetic': 2");
  EXPECT_THAT(run_to_end(burro_run("cpu", {"--fresh"})), exits(0, "changes nothing in this net"));
}

TEST_F(EightBits, MoveFromPathToPathInACheckpoint) {
  EXPECT_THAT(run_on_amd("amd-dot"), exits(0, "Integer products: amd"));
  write_epochs(2);
  EXPECT_THAT(run_on_amd("amd-dot", {"--integers", "portable"}),
              AllOf(exits(0, "Resuming at"), exits(0, "Integer products: portable")));
  unsigned epochs = 2;
  for (const char* device : {"pocl", "llvmpipe", "cpu"}) {
    write_epochs(++epochs);
    EXPECT_THAT(run_to_end(burro_run(device)), exits(0, "Resuming at"));
  }
  EXPECT_EQ(outputs(), unbroken_outputs());
}

TEST_F(EightBits, LeaveAPathThatDoesNotBuildOrGivesWrongAnswers) {
  allow_fallbacks();
  for (const auto& [fault, reason] : {std::pair{"", ":amd: "}, {"wrong-amd-dot", ":amd: it gives a wrong answer"}}) {
    const Outcome outcome = run_on_amd(fault, {"--fresh"});
    EXPECT_THAT(outcome, exits(0, reason));
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("Integer products: portable"), Not(HasSubstr("Integer products: amd"))));
    EXPECT_EQ(outputs(), unbroken_outputs());
  }
}

TEST_F(EightBits, LeaveOnlyTheTilingOrTheFusedKernelThatDoesNotBuild) {
  allow_fallbacks();
  environment_.emplace_back("BURRO_TEST_UNBUILDABLE=-DTILE_ROWS=16 ");
  const Outcome outcome = run_on_amd("amd-dot");
  EXPECT_THAT(outcome, AllOf(exits(0, "dropping the tiling 16x64"), exits(0, "Integer products: amd")));
  EXPECT_THAT(outcome.err, Not(HasSubstr("Integer products: portable")));
  EXPECT_EQ(outputs(), unbroken_outputs());

  write_training_unit(1, "'arithmetic': 2, 'net': '4c3z-gelu-6c3z-gelu-9n-relu-3n'");
  environment_.emplace_back("BURRO_TEST_UNBUILDABLE=-DPRODUCER=");
  EXPECT_THAT(run_on_amd("amd-dot", {"--fresh"}), exits(0, "dropping the fused form of activate"));
  EXPECT_EQ(outputs(), unbroken_outputs());
}

TEST_F(EightBits, MoveToIntelsDotProductWhereOnlyOpenCl3DeclaresIt) {
  const Outcome outcome = run_on("Intel(R) Corporation", "intel-dot");
  EXPECT_THAT(outcome, exits(0, "Integer products: intel"));
  EXPECT_EQ(outputs(), unbroken_outputs());
}

}  // namespace
}  // namespace burro::test
