// Labels that cross-entropy leaves out. tests/pytorch/ compares them with PyTorch's.
#include <nlohmann/json.hpp>
#include <random>

#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {
namespace {

class IgnoredLabels : public TrainingProgramTest {
 protected:
  // Each pixel's label is 1 or 2, by its brightness. Those of the last `unlabelled` pictures are all 255.
  void write_maps(std::uint64_t labelled, std::uint64_t unlabelled) const {
    std::mt19937 random;
    Array x{.count = labelled + unlabelled, .extents = {4, 4}};
    Array y = x;
    while (x.bytes.size() < x.count * x.sample_size()) {
      x.bytes.push_back(static_cast<std::uint8_t>(random()));
      y.bytes.push_back(y.bytes.size() < labelled * y.sample_size() ? 1 + x.bytes.back() / 128 : 255);
    }
    folder_.write("x", npy_bytes(x));
    folder_.write("y", npy_bytes(y));
  }

  void write_unit_with(const std::string& keys) const {
    write_training_unit(3, "'data': {'test_x': null, 'test_y': null}, 'batch': 32, 'shuffle': false, " + keys);
  }
};

TEST_F(IgnoredLabels, TrainAndScoreAsIfTheyWereNotThere) {
  for (const std::string options : {"'label_smoothing': 0", "'weights': 'balanced', 'label_smoothing': 0.1"}) {
    write_maps(10, 0);
    write_unit_with("'net': '3c1', 'loss': {" + options + "}");
    const Words without = unbroken_outputs();
    write_maps(10, 7);
    write_unit_with("'net': '3c1', 'loss': {'ignore': 255, " + options + "}");
    const Words with = unbroken_outputs();
    const ModelFile model = parse_safetensors(with.at(1), "with");
    for (const auto& [name, tensor] : parse_safetensors(without.at(1), "without").tensors)
      EXPECT_THAT(model.tensors.at(name).values, testing::Pointwise(testing::FloatNear(1e-6F), tensor.values));
    const auto figure = [](const Words& outputs, const char* key) {
      return nlohmann::json::parse(outputs.at(0)).at("epochs").back().at(key).get<double>();
    };
    for (const char* key : {"loss", "accuracy"}) EXPECT_NEAR(figure(with, key), figure(without, key), 1e-6) << key;
  }
}

// No pixel is of class 0, so its weight matters only if the border is taken for it.
TEST_F(IgnoredLabels, FillTheBorderOfAShiftWithTheSameBytesOnEveryDevice) {
  write_maps(40, 3);
  write_unit_with("'net': 'rt1-3c1', 'loss': {'ignore': 255, 'weights': [9, 1, 2]}");
  const std::string model = unbroken_outputs().at(1);
  write_unit_with("'net': 'rt1-3c1', 'loss': {'ignore': 255, 'weights': [0, 1, 2]}");
  const Words of_twin = unbroken_outputs();
  EXPECT_TRUE(of_twin.at(1) == model);
  EXPECT_TRUE(unbroken_outputs("cpu") == of_twin);
  EXPECT_TRUE(unbroken_outputs(test_device_name()) == of_twin);
}

}  // namespace
}  // namespace burro::test
