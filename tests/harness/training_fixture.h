// The fixture of tests that train with the real `burro`: pictures in three classes, and one small net.
#pragma once

#include <string>

#include "tests/harness/program_fixture.h"

namespace burro::test {

class TrainingProgramTest : public ProgramTest {
 protected:
  static constexpr unsigned kSamples = 1000;
  static constexpr unsigned kStepsPerEpoch = 63;  // the last batch is short
  static constexpr unsigned kEndless = 1'000'000;
  // Weight decay this strong overshoots, and nearly doubles the weights in each step.
  static constexpr const char* kDivergesInEpochTwo =
      "'optimizer': {'name': 'sgd', 'rate': 0.001, 'weight_decay': 2700}, 'schedule': null";

  // Writes the IDX files x, y, test_x and test_y, and a unit of two epochs.
  TrainingProgramTest();

  // `changes` are keys that are merged into the unit, without the braces and with ' for each ". A null removes one.
  // A device compiles again for other layers or another batch size, so change those only for the twin.
  void write_training_unit(unsigned epochs, const std::string& changes = "") const;

  // Of result.json and model.safetensors in the folder `out`.
  [[nodiscard]] Words outputs() const;
  // Likewise, of a run in a new folder.
  [[nodiscard]] Words unbroken_outputs(const std::string& device = "host") const;
};

}  // namespace burro::test
