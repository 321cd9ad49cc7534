#include "tests/harness/training_fixture.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

namespace burro::test {
namespace {

std::string idx_header(const std::vector<unsigned>& sizes) {
  std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
  for (const unsigned size : sizes) bytes += {0, 0, static_cast<char>(size >> 8), static_cast<char>(size)};
  return bytes;
}

// Noise, with a bright band whose place is the class.
void write_pictures(const TemporaryFolder& folder, const std::string& prefix, unsigned count) {
  constexpr unsigned kSide = 8;
  std::mt19937 random{count};
  std::string x = idx_header({count, kSide, kSide});
  std::string y = idx_header({count});
  for (unsigned sample = 0; sample < count; ++sample) {
    const auto label = static_cast<unsigned>(random() % 3);
    y += static_cast<char>(label);
    for (unsigned pixel = 0; pixel < kSide * kSide; ++pixel) {
      x += static_cast<char>(random() % 160 + (pixel / (3 * kSide) == label ? 90 : 0));
    }
  }
  folder.write(prefix + "x", x);
  folder.write(prefix + "y", y);
}

Words outputs_in(const TemporaryFolder& folder) {
  return {folder.read("out/result.json"), folder.read("out/model.safetensors")};
}

}  // namespace

TrainingProgramTest::TrainingProgramTest() {
  write_pictures(folder_, "", kSamples);
  write_pictures(folder_, "test_", 40);
  write_training_unit(2);
}

void TrainingProgramTest::write_training_unit(unsigned epochs, const std::string& changes) const {
  auto unit = nlohmann::json::parse(R"({
    "kind": "train", "data": {"x": "x", "y": "y", "test_x": "test_x", "test_y": "test_y"},
    "net": "4c3z-relu-mp2-3n", "optimizer": "adam", "schedule": {"name": "step", "factor": 0.9}, "batch": 16})");
  unit["epochs"] = epochs;
  std::string patch = "{" + changes + "}";
  std::replace(patch.begin(), patch.end(), '\'', '"');
  unit.merge_patch(nlohmann::json::parse(patch));
  folder_.write("unit.json", unit.dump());
}

Words TrainingProgramTest::outputs() const { return outputs_in(folder_); }

Words TrainingProgramTest::unbroken_outputs(const std::string& device) const {
  const TemporaryFolder other;
  EXPECT_THAT(run_to_end(burro({"run", "unit.json", "--out", other / "out", "--device", device})), exits(0));
  return outputs_in(other);
}

}  // namespace burro::test
