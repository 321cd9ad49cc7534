// Runs a training job within the test, and looks into it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "worker/jobs/train/loop/job.h"

namespace burro::test {

struct TrainingResult {
  std::string answer;  // as JSON; it holds the digests of the model and of each epoch's state
  unsigned diverged_step = 0;
  std::vector<std::map<std::string, double>> epochs;  // the metrics, by their keys in the answer
  ModelFile model;
};

class TrainingRun {
 public:
  TrainingRun(const train::TrainingSetup& setup, train::Plan plan, std::unique_ptr<nn::Engine> engine);
  explicit TrainingRun(const train::TrainingSetup& setup, std::unique_ptr<nn::Engine> engine = nn::make_twin_engine())
      : TrainingRun{setup, setup.plan(/*streams=*/false), std::move(engine)} {}

  [[nodiscard]] train::TrainingJob& job() { return job_; }
  TrainingResult finish();

  // As the last pass left them, in the order sample, channel, row, column. Columns of padding are left out.
  [[nodiscard]] std::vector<double> outputs(unsigned samples) const;
  // Of the last step, shaped like the trained tensors.
  [[nodiscard]] std::map<std::string, Tensor> gradients() const;

 private:
  [[nodiscard]] std::vector<float> read(nn::BufferId buffer) const;

  const train::TrainingSetup& setup_;
  train::Plan plan_;
  nn::Engine& engine_;
  train::TrainingJob job_;
};

TrainingResult train_on(const TrainUnit& unit, std::unique_ptr<nn::Engine> engine = nn::make_twin_engine());

}  // namespace burro::test
