// A round's leg that first refreshes batch norm's running statistics.
#include <nlohmann/json.hpp>

#include "tests/harness/paths.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {
namespace {

using RefreshingLeg = TrainingProgramTest;

TEST_F(RefreshingLeg, ChangesOnlyTheRunningStatisticsAndAlikeOnEveryDevice) {
  copy(source_file("tests/formats/train_round_1"), folder_.path(),
       std::filesystem::copy_options::recursive | std::filesystem::copy_options::overwrite_existing);
  auto unit = nlohmann::json::parse(folder_.read("unit.json"));
  unit["leg"]["until"] = 12;  // after many steps, the running statistics would have forgotten their start
  folder_.write("unit.json", unit.dump());
  const ModelFile plain = parse_safetensors(unbroken_outputs().at(1), "plain");
  unit["leg"]["refresh"] = 7;
  folder_.write("unit.json", unit.dump());
  const Words of_twin = unbroken_outputs();

  const ModelFile refreshed = parse_safetensors(of_twin.at(1), "refreshed");
  for (const auto& [name, tensor] : plain.tensors)
    EXPECT_EQ(refreshed.tensors.at(name).values == tensor.values, name != "running") << name;
  EXPECT_TRUE(unbroken_outputs(test_device_name()) == of_twin);
  EXPECT_THAT(run_to_end(burro_run("cpu", {"--double-check", "--checkpoint-every", "0.001"})), exits(0));
  EXPECT_TRUE(outputs() == of_twin);
}

}  // namespace
}  // namespace burro::test
