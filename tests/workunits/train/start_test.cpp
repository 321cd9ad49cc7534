// Which tensors of a model a unit starts from, and which of its settings draw a warning.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/files.h"
#include "tests/workunits/data/csv_fixture.h"
#include "workunits/exact_json.h"
#include "workunits/train/stored_model.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Starts : public CsvTest {
 protected:
  Starts() { folder.write("x", "a,b,label\n1,2,0\n3,5,0\n2,7,0\n5,1,1\n4,4,1\n"); }

  // `keys` has ' for each ".
  [[nodiscard]] TrainUnit unit_with(const std::string& net, std::string keys, const std::string& data = "") const {
    keys = fmt::format("{{'net': '{}', 'data': {{'x': 'x'{}}}, {}}}", net, data, keys);
    std::replace(keys.begin(), keys.end(), '\'', '"');
    return TrainUnit::parse(parse_exact_json(keys), [&](const std::string& name) { return folder / name; });
  }

  [[nodiscard]] std::string refusal_with(const std::string& net, const std::string& keys,
                                         const std::string& data = "") const try {
    static_cast<void>(unit_with(net, keys, data));
    return "";
  } catch (const InputError& error) {
    return error.what();
  }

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
  EXPECT_THAT(logged, testing::Not(HasSubstr("both")));
  EXPECT_THAT(refusal_with("3n-3n-2n", "'init': {'from': 'run', 'match': 'order'}"),
              HasSubstr(R"("body.10.bias" belongs to no layer)"));

  write_modules({{"encoder", 2, 2}, {"decoder", 2, 2}});
  EXPECT_THAT(places_in(unit_with("2n-2n", "'init': {'from': 'run', 'match': 'order'}")), ElementsAre(2, 1));
  EXPECT_THAT(logged, HasSubstr(R"(both "decoder.*" and "encoder.*" fit dense1)"));
  EXPECT_THAT(places_in(unit_with("2n-2n", "'init': {'from': 'run', 'match': {'dense2': 'decoder'}}")),
              ElementsAre(1, 2));
}

TEST_F(Starts, OtherStatisticsDrawAWarningUnlessTheyAreKept) {
  write_modules({{"dense1", 2, 2}},
                {{"net", "2n"}, {"input_shape", "[2,1,1]"}, {"input_means", "[7,8]"}, {"input_factors", "[2,3]"}});
  for (const char* data : {"", ", 'standardize': true"}) {
    EXPECT_THAT(unit_with("2n", "'init': 'run'", data).warnings, ElementsAre(HasSubstr(R"("statistics": true)")));
    const TrainUnit kept = unit_with("2n", "'init': {'from': 'run', 'statistics': true}", data);
    EXPECT_THAT(kept.warnings, IsEmpty());
    EXPECT_EQ(statistics_of(kept).inputs, (Standardization{{7, 8}, {2, 3}}));
    EXPECT_NE(kept.canonical(), unit_with("2n", "'init': 'run'", ", 'standardize': true").canonical());
  }
  write_modules({{"dense1", 2, 2}},
                {{"net", "2n"}, {"input_shape", "[2,1,1]"}, {"input_scale", "0.5"}, {"classes", R"(["a","b"])"}});
  EXPECT_THAT(unit_with("2n", "'init': 'run'").warnings,
              ElementsAre(HasSubstr("inputs times 0.5"), HasSubstr("other classes")));
}

using Traps = Starts;

TEST_F(Traps, OfABatchOrASplitNameTheKeyThatAvoidsThem) {
  for (const auto& [net, keys, data, warning] : std::vector<std::array<std::string, 4>>{
           {"3n-bn-2n", "'batch': 1", "", R"(batches of one sample, which spoils the model; raise "batch")"},
           {"3n-bn-2n", "'batch': 2", "", R"("drop_last": true)"},
           {"3n-bn-2n", "'batch': 2, 'drop_last': true", "", ""},
           {"3n-bn-2n", "'batch': 1, 'freeze': 'bn1'", "", ""},
           {"2n", "'batch': 2, 'shuffle': false", "", "sorted by class"},
           {"2n", "'batch': 8", ", 'holdout': 0.2", R"("stratify": true)"},
           {"2n", "'batch': 8", ", 'holdout': 0.4, 'stratify': true", ""},
           {"1n-sigmoid", "'loss': 'bce'", "", "take the last sigmoid out"},
           {"2n", "'batch': 1, 'loss': {'weights': [1, 2]}", "", R"(do nothing with a "batch" of 1)"},
           {"2n", "'batch': 8", ", 'scale': 500", R"(say "standardize": true)"},
           {"2n", "'batch': 8", ", 'scale': 500, 'standardize': true", ""},
           {"1n", "'loss': 'l2'", ", 'label': 'a', 'y_scale': 500", "the targets reach 2.5e+03"},
           {"2n", "'patience': 2", ", 'holdout': 0.4, 'stratify': true", R"("keep": "best")"}}) {
    const std::vector<std::string> warnings = unit_with(net, keys, data).warnings;
    EXPECT_EQ(warnings.size(), warning.empty() ? 0U : 1U) << keys << data;
    EXPECT_THAT(warnings, testing::Each(HasSubstr(warning)));
  }
  EXPECT_EQ(unit_with("2n", "'batch': 2, 'drop_last': true, 'epochs': 3").total_steps(), 6U);
  folder.write("x", "a,s,t\n1,0.1,300\n2,0.3,900\n");
  EXPECT_THAT(unit_with("2n", "'loss': 'l2'", ", 'label': [2, 3]").warnings,
              ElementsAre(HasSubstr(R"(neglect the narrow ones; say "y_standardize": true)")));
}

TEST_F(Traps, KeysThatCannotWorkAreRefused) {
  EXPECT_THAT(refusal_with("2n", "'keep': 'best'"), HasSubstr(R"(give "data" a "holdout")"));
  EXPECT_THAT(refusal_with("2n", "'loss': {'weights': [1, 2, 3]}"),
              HasSubstr(R"(3 "weights", but the net has 2 classes)"));
  EXPECT_THAT(refusal_with("2n", "'loss': {'name': 'l2', 'delta': 1}"), HasSubstr("the loss l2: unknown key"));
  EXPECT_THAT(refusal_with("2n", "'batch': 1", ", 'folds': 6, 'fold': 1"), HasSubstr("need at least as many samples"));
  EXPECT_THAT(refusal_with("2n", "'batch': 1", ", 'folds': 2"), HasSubstr("go together"));
  EXPECT_THAT(refusal_with("2n", "'batch': 1", ", 'y_standardize': true"),
              HasSubstr("needs targets that are quantities"));
}

TEST_F(Traps, KeysAtTheirDefaultsChangeNoUnit) {
  EXPECT_EQ(unit_with("2n", "'seed': 4, 'keep': 'last', 'drop_last': false, 'loss': {'label_smoothing': 0}",
                      ", 'holdout': 0.4, 'holdout_seed': 4, 'stratify': false")
                .canonical(),
            unit_with("2n", "'seed': 4", ", 'holdout': 0.4").canonical());
  EXPECT_THAT(statistics_of(unit_with("2n", "'loss': {'weights': 'balanced'}")).class_weights,
              ElementsAre(5.0F / 6, 5.0F / 4));
}

}  // namespace
}  // namespace burro::test
