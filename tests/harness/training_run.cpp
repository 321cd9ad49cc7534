#include "tests/harness/training_run.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/log.h"
#include "worker/jobs/train/state/model.h"

namespace burro::test {

TrainingRun::TrainingRun(const train::TrainingSetup& setup, train::Plan plan, std::unique_ptr<nn::Engine> engine)
    : setup_{setup}, plan_{std::move(plan)}, engine_{*engine}, job_{setup, plan_, std::move(engine), Target{}} {}

TrainingResult TrainingRun::finish() {
  while (!job_.is_finished()) job_.advance(Seconds{1});
  const Json answer = job_.answer();
  const train::Snapshot last = train::Snapshot::decode(job_.save(), setup_.batches, setup_.layout);
  TrainingResult result{.answer = answer.dump(),
                        .diverged_step = answer.value("diverged_step", 0U),
                        .model = {train::tensors_in(last.model_of_result(setup_.layout), setup_.layout)}};
  for (Json epoch : answer.at("epochs")) {
    epoch.erase("state");
    result.epochs.push_back(epoch);
  }
  return result;
}

std::vector<float> TrainingRun::read(nn::BufferId buffer) const {
  std::vector<float> values(plan_.buffers.all().at(buffer).bytes / sizeof(float));
  engine_.read(buffer, 0, std::as_writable_bytes(std::span{values}));
  return values;
}

std::vector<double> TrainingRun::outputs(unsigned samples) const {
  const nn::Tensor& output = plan_.passes[setup_.unit.data.test ? train::kTest : train::kTraining].output;
  const std::vector<float> stored = read(output.buffer);
  std::vector<double> values;
  for (unsigned sample = 0; sample < samples; ++sample) {
    for (unsigned row = 0; row < setup_.unit.net.output().size(); ++row) {
      values.push_back(stored.at(output.place_of(row * setup_.batches.columns() + sample)));
    }
  }
  return values;
}

std::map<std::string, Tensor> TrainingRun::gradients() const {
  std::vector<float> values = read(plan_.gradients);
  values.resize(setup_.layout.model_size);
  std::map<std::string, Tensor> tensors = train::tensors_in(values, setup_.layout);
  std::erase_if(tensors, [&](const auto& entry) {
    const std::string& name = entry.first;
    return name.find(".running_") != std::string::npos || setup_.unit.frozen.contains(name.substr(0, name.find('.')));
  });
  return tensors;
}

TrainingResult train_on(const TrainUnit& unit, std::unique_ptr<nn::Engine> engine) {
  const train::TrainingSetup setup{unit};
  return TrainingRun{setup, std::move(engine)}.finish();
}

}  // namespace burro::test
