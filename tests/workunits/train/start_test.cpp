// Which tensors of a model a unit starts from, and how its data must fit them.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/sha256.h"
#include "tests/workunits/train/unit_fixture.h"
#include "workunits/train/stored_model.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Starts : public UnitTest {
 protected:
  // Each module is a dense layer, whose values are its place in the list.
  void write_modules(const std::vector<std::tuple<std::string, std::uint64_t, std::uint64_t>>& modules,
                     const std::map<std::string, std::string>& metadata = {}) const {
    ModelFile model{.metadata = metadata};
    for (float place = 1; const auto& [name, outputs, inputs] : modules) {
      model.tensors[name + ".weight"] = {{outputs, inputs}, std::vector(outputs * inputs, place)};
      model.tensors[name + ".bias"] = {{outputs}, std::vector(outputs, place++)};
    }
    create_folder(folder / "run");
    write_file(folder / "run/model.safetensors", safetensors_bytes(model));
  }

  static std::vector<float> places_in(const TrainUnit& unit) {
    std::vector<float> places;
    for (const auto& [name, tensor] : unit.start.tensors) {
      if (name.ends_with("bias")) places.push_back(tensor.values.front());
    }
    return places;
  }
};

TEST_F(Starts, AFolderIsItsModelAndFreshLayersTakeNothing) {
  write_modules({{"dense1", 3, 2}, {"dense2", 5, 3}});
  EXPECT_EQ(unit_with("3n-5n", "'init': 'run'").canonical(),
            unit_with("3n-5n", "'init': {'from': 'run/model.safetensors'}").canonical());
  const TrainUnit unit = unit_with("3n-2n", "'init': {'from': 'run', 'fresh': 'Dense2'}");
  EXPECT_THAT(places_in(unit), ElementsAre(1));
  EXPECT_EQ(unit.canonical().at("init").at("fresh"), Json::array({"dense2"}));
  EXPECT_THAT(refusal_with("3n-2n", "'init': 'run'"),
              AllOf(HasSubstr("in the net: dense2.weight (2, 3), dense2.bias (2)"),
                    HasSubstr(R"(in the file: "dense2.bias" (5), "dense2.weight" (5, 3))")));
}

TEST_F(Starts, ModulesAreMatchedByShapeAndThenByTheNumbersInTheirNames) {
  write_modules({{"stem", 3, 2}, {"body.2", 3, 3}, {"body.10", 3, 3}, {"a_head", 2, 3}});
  EXPECT_THAT(places_in(unit_with("3n-3n-3n-2n", "'init': {'from': 'run', 'match': 'order'}")),
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(
      places_in(unit_with("3n-3n-3n-7n", "'init': {'from': 'run', 'match': 'order', 'fresh': ['dense2', 'dense4']}")),
      ElementsAre(1, 3));
  EXPECT_THAT(refusal_with("3n-3n-2n", "'init': {'from': 'run', 'match': 'order'}"),
              HasSubstr(R"("body.10.bias" belongs to no layer)"));
}

TEST_F(Starts, AGuessIsRefusedWithTheMappingToPaste) {
  const std::string by_order = "'init': {'from': 'run', 'match': 'order'}";
  write_modules({{"encoder", 2, 2}, {"decoder", 2, 2}});
  EXPECT_THAT(refusal_with("2n-2n", by_order), HasSubstr(R"("match": {"dense1": "decoder", "dense2": "encoder"})"));
  EXPECT_THAT(places_in(unit_with("2n-2n", "'init': {'from': 'run', 'match': {'dense2': 'decoder'}}")),
              ElementsAre(1, 2));
  // Numbers do not tell branches apart.
  write_modules({{"w1", 2, 2}, {"w3", 2, 2}});
  EXPECT_THAT(refusal_with("mul(2n-silu|2n)", by_order), HasSubstr(R"({"dense1": "w1", "dense2": "w3"})"));
  reading.edition = kFirstEdition;
  EXPECT_THAT(places_in(unit_with("mul(2n-silu|2n)", by_order)), ElementsAre(1, 2));
}

TEST_F(Starts, AFreshLayerLeavesTheOnlyModuleToTheLayerThatNeedsIt) {
  write_modules({{"head", 2, 2}});
  EXPECT_THAT(places_in(unit_with("2n-2n", "'init': {'from': 'run', 'match': 'order', 'fresh': 'dense1'}")),
              ElementsAre(1));
}

TEST_F(Starts, ANormTakesTheModuleThatGoesWithItsFilter) {
  for (const auto& [shortcut, its_norm] : {std::pair{"downsample.0", "downsample.1"}, {"conv3", "bn3"}}) {
    ModelFile model;
    model.tensors["block.conv1.weight"] = {{3, 2}, std::vector(6, 0.0F)};
    model.tensors["block.conv2.weight"] = {{4, 3}, std::vector(12, 0.0F)};
    model.tensors[fmt::format("block.{}.weight", shortcut)] = {{4, 2}, std::vector(8, 0.0F)};
    for (const auto& [norm, channels, place] : {std::tuple{"bn1", 3U, 1.0F}, {"bn2", 4U, 2.0F}, {its_norm, 4U, 3.0F}}) {
      for (const char* part : {"weight", "bias", "running_mean", "running_var", "num_batches_tracked"})
        model.tensors[fmt::format("block.{}.{}", norm, part)] = {{channels}, std::vector(channels, place)};
    }
    write_file(folder / "block", safetensors_bytes(model));
    const std::string init = "'init': {'from': 'block', 'match': 'order'}";
    EXPECT_THAT(places_in(unit_with("add(4n{nobias}-bn|3n{nobias}-bn-4n{nobias}-bn)", init)), ElementsAre(3, 1, 2));
    EXPECT_THAT(places_in(unit_with("add(3n{nobias}-bn-4n{nobias}-bn|4n{nobias}-bn)", init)), ElementsAre(1, 2, 3));
  }
}

TEST_F(Starts, WeightsBringTheirStatistics) {
  write_modules({{"dense1", 2, 2}},
                {{"net", "2n"}, {"input_shape", "[2,1,1]"}, {"input_means", "[7,8]"}, {"input_factors", "[2,3]"}});
  for (const char* data : {"", ", 'standardize': true"}) {
    const TrainUnit unit = unit_with("2n", "'init': 'run'", data);
    EXPECT_EQ(statistics_of(unit).inputs, (Standardization{{7, 8}, {2, 3}}));
    EXPECT_EQ(unit.canonical(), unit_with("2n", "'init': {'from': 'run', 'statistics': true}", data).canonical());
  }
  EXPECT_THAT(refusal_with("2n", "'init': 'run'", ", 'standardize': false"), HasSubstr(R"("statistics": false)"));
  EXPECT_THAT(statistics_of(unit_with("2n", "'init': {'from': 'run', 'fresh': 'dense1'}")).inputs.means, IsEmpty());
  const Json own = unit_with("2n", "'init': {'from': 'run', 'statistics': false}", ", 'standardize': true").canonical();
  reading.edition = kFirstEdition;
  EXPECT_EQ(unit_with("2n", "'init': 'run'", ", 'standardize': true").canonical(), own);
}

TEST_F(Starts, StatisticsThatComeOutTheSameChangeNoUnit) {
  const TrainUnit first = unit_with("2n", "'seed': 0", ", 'standardize': true");
  write_modules({{"dense1", 2, 2}}, model_metadata(first, statistics_of(first)));
  EXPECT_TRUE(unit_with("2n", "'init': 'run'", ", 'standardize': true").canonical().at("init").is_string());
}

TEST_F(Starts, DataThatIsPreparedOtherwiseIsRefusedUnlessThatIsMeant) {
  for (const auto& [key, value, refusal] : {std::array{"input_scale", "0.5", "inputs times 0.5"},
                                            {"input_type", "bytes", "inputs times 0.00392"},
                                            {"classes", R"(["a","b"])", "other classes"}}) {
    write_modules({{"dense1", 2, 2}}, {{"net", "2n"}, {"input_shape", "[2,1,1]"}, {key, value}});
    EXPECT_THAT(refusal_with("2n", "'init': 'run'"), AllOf(HasSubstr(refusal), HasSubstr(R"("adapt": true)")));
    EXPECT_EQ(refusal_with("2n", "'init': {'from': 'run', 'adapt': true}"), "");
  }
  write_modules({{"dense1", 2, 2}}, {{"net", "2n"}, {"input_shape", "[2,1,1]"}, {"input_type", "bytes"}});
  folder.write("x", "a,b,label\n0.1,1,0\n0.3,0.5,1\n");
  EXPECT_EQ(refusal_with("2n", "'init': 'run'"), "");
  EXPECT_THAT(refusal_with("2n", "'init': 'run'", ", 'standardize': true"), HasSubstr(R"(without "standardize")"));
}

TEST_F(Starts, AModelThatIsNotItsResultsIsRefused) {
  write_modules({{"dense1", 2, 2}});
  folder.write("run/result.json", fmt::format(R"({{"format": 1, "unit": {{}}, "model": "{}"}})",
                                              sha256(folder.read("run/model.safetensors"))));
  EXPECT_EQ(refusal_with("2n", "'init': 'run'"), "");
  write_modules({{"dense1", 2, 2}}, {{"changed", "yes"}});
  for (const char* keys : {"'init': 'run'", "'init': 'run/model.safetensors'", "'leg': {'from': 'run', 'until': 1}"})
    EXPECT_THAT(refusal_with("2n", keys), HasSubstr("does not have the digest")) << keys;
}

}  // namespace
}  // namespace burro::test
