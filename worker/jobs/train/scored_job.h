// Training, and then the scores by class of the model that it ends with.
//
// No checkpoint holds a part of those scores, so an interruption begins them again.
#pragma once

#include <nlohmann/json.hpp>

#include "worker/inference/forward.h"
#include "worker/jobs/train/loop/job.h"
#include "worker/jobs/train/state/class_scorer.h"

namespace burro::train {

class ScoredJob final : public Job {
 public:
  ScoredJob(const TrainingSetup& setup, std::unique_ptr<Job> training, Target target);

  void advance(Seconds slice) override;
  [[nodiscard]] bool is_finished() const override { return !training_ && sets_.empty(); }
  [[nodiscard]] Progress progress() const override { return training_ ? training_->progress() : progress_; }

  void settle() override;
  [[nodiscard]] checkpoint::State save() const override { return training_ ? training_->save() : last_.bytes; }
  [[nodiscard]] CheckedState last_checked() const override {
    return training_ ? training_->last_checked() : Job::last_checked();
  }
  void restore(checkpoint::State state) override { training_->restore(std::move(state)); }
  void upload() override;
  [[nodiscard]] std::string position() const override { return training_ ? training_->position() : "the end"; }

  [[nodiscard]] Json answer() const override;
  [[nodiscard]] std::map<std::string, ByteSource> files() const override { return files_of(setup_, last_); }

 private:
  void end_training();
  void score_batch();

  const TrainingSetup& setup_;
  std::unique_ptr<Job> training_;  // until it has finished
  Target target_;
  Snapshot last_;
  Progress progress_;
  std::deque<Phase> sets_;  // that are still to be scored
  std::optional<SampleOrder> order_;
  std::optional<inference::ForwardPass> pass_;  // these three are of the first of the sets
  std::optional<ClassScorer> scorer_;
  std::size_t scored_ = 0;
  Json scores_ = Json::object();
};

}  // namespace burro::train
