#include "worker/jobs/train/scored_job.h"

#include "support/errors.h"
#include "support/log.h"
#include "worker/jobs/train/state/metrics.h"
#include "worker/run/target_choice.h"

namespace burro::train {

ScoredJob::ScoredJob(const TrainingSetup& setup, std::unique_ptr<Job> training, Target target)
    : setup_{setup}, training_{std::move(training)}, target_{std::move(target)} {}

void ScoredJob::settle() {
  if (training_) training_->settle();
}

void ScoredJob::upload() {
  if (training_) training_->upload();
}

void ScoredJob::advance(Seconds slice) {
  if (training_) return training_->is_finished() ? end_training() : training_->advance(slice);
  for (const Stopwatch stopwatch; !sets_.empty();) {
    score_batch();
    if (stopwatch.elapsed() >= slice) break;
  }
}

// Training's buffers are freed before the scores need theirs.
void ScoredJob::end_training() {
  last_ = Snapshot::decode(training_->save(), setup_.batches, setup_.layout);
  progress_ = training_->progress();
  progress_.note = "scoring the classes";
  training_.reset();
  order_.emplace(setup_.unit, setup_.batches);
  for (const Phase set : {kHoldout, kTest}) {
    if (last_.history.diverged_step == 0 && !last_.history.epochs.empty() && setup_.batches.samples(set) != 0)
      sets_.push_back(set);
  }
}

// Each batch is run twice, as a check of the device.
void ScoredJob::score_batch() {
  const Phase set = sets_.front();
  const Split& split = set == kTest ? setup_.unit.data.test.value() : setup_.unit.data.split_with_holdout();
  const uint columns = setup_.batches.columns();
  ++progress_.beats;
  if (!pass_) {
    pass_.emplace(StoredModel::from(setup_.model_file(last_.model_of_result(setup_.layout))), split.x, columns,
                  target_);
    scorer_.emplace(setup_.unit);
    return;
  }
  const std::span<const uint> left = order_->of(set).subspan(scored_);
  const auto live = static_cast<uint>(std::min<std::size_t>(columns, left.size()));
  std::vector<std::byte> batch;
  split.x.append_samples(left.first(live), batch);
  const std::vector<float> outputs = pass_->outputs_by_sample(batch, live);
  // The last epoch's tests gave finite outputs for these very samples.
  if (outputs.empty() || (!target_.is_twin() && pass_->outputs_by_sample(batch, live) != outputs))
    throw WrongAnswerError{target_name(target_) + " gave two answers for the same samples"};
  const std::size_t size = outputs.size() / live;
  for (uint i = 0; i < live; ++i) scorer_->add(split.y.value(), left[i], std::span{outputs}.subspan(i * size, size));
  scored_ += live;
  if (live < left.size()) return;

  const SetName& name = kSetNames.at(set);
  std::move(*scorer_).write_to(scores_, name.key);
  for (const std::string& score : class_score_names(setup_.unit)) {
    if (scores_.contains(name.key + score))
      log::info("{} {}, as the mean of the classes: {:.4f}", name.title, score,
                scores_[name.key + score].get<double>());
  }
  pass_.reset();
  scored_ = 0;
  sets_.pop_front();
}

Json ScoredJob::answer() const {
  Json answer = answer_of(setup_, last_);
  answer["class_scores"] = scores_;
  return answer;
}

}  // namespace burro::train
