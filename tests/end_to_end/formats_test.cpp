// Files that earlier versions wrote still open. tests/formats/ keeps a unit, its result and a checkpoint from the
// middle of its run, for each format. They are never made again: a new format adds a folder.
#include <nlohmann/json.hpp>

#include "kernels/nn/convolution.h"
#include "support/sha256.h"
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

  void expect_kept_result(const std::string& logged, const std::string& device = "host") {
    const Outcome outcome = run_to_end(burro_run(device, {"--json"}));
    EXPECT_THAT(outcome, exits(0, logged));
    EXPECT_EQ(outcome.out, folder_.read("result.json"));
    if (folder_.has(kModel)) {
      EXPECT_TRUE(folder_.read("out/model.safetensors") == folder_.read(kModel));
    }
  }

  static constexpr std::string_view kModel = "model.safetensors";
};

INSTANTIATE_TEST_SUITE_P(, KeptFiles,
                         testing::Values("delay_1", "converge_1", "glide_1", "verify_1", "train_3", "train_2",
                                         "train_1", "train_images_1", "train_text_1", "train_table_1", "train_leg_1",
                                         "train_round_1"),
                         [](const auto& folder) { return folder.param; });

// The file of train_2 is refused, as its net sees what it predicts. Only beside its result does it run.
TEST_P(KeptFiles, TheUnitGivesTheSameBytes) {
  if (GetParam() == "train_2") copy(folder_ / "result.json", folder_ / "out");
  expect_kept_result("Wrote");
}

TEST_P(KeptFiles, TheCheckpointResumesToTheSameBytes) {
  copy(folder_ / "checkpoint", folder_ / "out");
  expect_kept_result("Resuming at");
}

TEST_P(KeptFiles, TheCpuEngineResumesToTheSameBytes) {
  copy(folder_ / "checkpoint", folder_ / "out");
  expect_kept_result("Resuming at", "cpu");
}

TEST_P(KeptFiles, TheResultIsKnownAsTheUnitsOwn) {
  copy(folder_ / "result.json", folder_ / "out");
  if (folder_.has(kModel)) copy(folder_ / kModel, folder_ / "out");
  expect_kept_result("finished already");
}

using KeptSideFiles = ProgramTest;

TEST_F(KeptSideFiles, StillServeAModelAndACheckpoint) {
  copy(source_file("tests/formats/train_table_1"), folder_.path());
  EXPECT_EQ(answer_of({"predict", "model.safetensors", "table.csv", "--device", "host"}),
            folder_.read("predictions.csv"));
  remove(folder_ / "result.json");
  EXPECT_THAT(run_to_end(burro({"predict", ".", "table.csv", "--device", "host"})), exits(0, "the best so far"));
}

using KeptArithmetic = ProgramTest;

// One unit has only one optimizer, schedule and loss. The others are kept as changes to it, with their result's digest.
TEST_F(KeptArithmetic, GivesEachVariationOfATrainingUnitItsResult) {
  copy(source_file("tests/formats/train_1"), folder_.path());
  const auto unit = nlohmann::json::parse(folder_.read("unit.json"));
  const auto variations = nlohmann::json::parse(folder_.read("variations.json"));
  ASSERT_FALSE(variations.empty());
  for (const nlohmann::json& variation : variations) {
    nlohmann::json changed = unit;
    changed.merge_patch(variation.at("change"));
    folder_.write("unit.json", changed.dump());
    for (const char* device : {"host", "cpu"}) {
      EXPECT_EQ(sha256(unbroken_result(device)), variation.at("result").get<std::string>())
          << device << variation.at("change");
    }
  }
}

// These products are too large to keep as runs.
TEST_F(KeptArithmetic, CutsTheSumsOfLargeProductsInTheSamePlaces) {
  const auto part_depth = [](nn::uint inputs, nn::uint outputs, nn::uint samples) {
    return nn::Convolution{.samples = samples, .channels = inputs, .filters = outputs}.product(nn::kForward).part_depth;
  };
  EXPECT_EQ(part_depth(3136, 1024, 128), 400U);      // against starving
  EXPECT_EQ(part_depth(4096, 1024, 1024), 1024U);    // to fill a GPU
  EXPECT_EQ(part_depth(10'000, 4096, 4096), 3344U);  // no part is longer than 4096
  EXPECT_EQ(part_depth(100'000, 4, 4), 400U);        // no more than 256 parts
}

}  // namespace
}  // namespace burro::test
