#include "worker/train/checked_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "worker/target_choice.h"

namespace burro::train {
namespace {

constexpr Seconds kSampledStretch{0.025};
constexpr Seconds kDoubledStretch{0.5};
// Even if all of a check's time were lost, that would be 1.25%.
constexpr double kWorkPerCheck = 80;

// Before any has been timed. It copies the state four times and hashes it twice.
Seconds likely_check_time(const Snapshot& snapshot) {
  constexpr Seconds kPerValue{30e-9};
  return 2 * kSampledStretch + kPerValue * (snapshot.state.size() + snapshot.kept_model.size());
}

std::size_t hash_of(const Snapshot& snapshot) {
  const History& history = snapshot.history;
  // How many passes are reported before an alarm is seen depends on the rounds.
  std::size_t hash = history.diverged_step != 0 ? history.diverged_step : history.passes_done;
  for (const std::span<const std::byte> bytes :
       {std::as_bytes(std::span{&history.current, 1}), std::as_bytes(std::span{history.epochs}),
        std::as_bytes(std::span{snapshot.state}), std::as_bytes(std::span{snapshot.kept_model})}) {
    boost::hash_combine(hash,
                        std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  }
  return hash;
}

}  // namespace

CheckedJob::CheckedJob(const Course& course, std::unique_ptr<TrainingJob> job, const Target& target)
    : course_{course},
      job_{std::move(job)},
      target_{target},
      checked_{job_->settled()},
      check_due_{kWorkPerCheck * likely_check_time(*checked_)} {
  run_on();
}

void CheckedJob::restore(std::string_view state) {
  job_->restore(state);
  checked_ = job_->settled();
  run_on();
}

CheckedState CheckedJob::last_checked() const {
  return {checked_->encode(), course_.samples_before(checked_->history.passes_done) / progress().total};
}

// The last step and the last batch of the tests are always checked, so a device that has gone wrong and stays so cannot
// reach a result.
void CheckedJob::run_on() {
  stage_ = Stage::kRunning;
  stretch_start_.reset();
  const std::array stops{course_.last_training_pass(), course_.passes() - 2, course_.passes()};
  job_->stop_at(*std::lower_bound(stops.begin(), stops.end(), job_->passes_done()));
}

bool CheckedJob::is_check_due() const {
  // Where one pass takes longer than a stretch should, many must have run.
  const bool is_time = work_time_ >= check_due_ && static_cast<double>(passes_run_) >= kWorkPerCheck;
  return target_.double_check || is_time || job_->has_stopped();
}

void CheckedJob::advance(Seconds slice) {
  const Stopwatch stopwatch;
  const Seconds time_before = work_time_;
  if (stage_ == Stage::kRunning && is_check_due()) begin_stretch();
  const std::uint64_t passes_before = job_->passes_done();
  job_->advance(slice);
  passes_run_ += job_->passes_done() - passes_before;
  work_time_ = time_before + stopwatch.elapsed();
  follow_stop();
  work_time_ = time_before + stopwatch.elapsed();
}

void CheckedJob::settle() {
  if (stage_ != Stage::kRunning || is_finished()) return;
  job_->settle();
  follow_stop();
}

void CheckedJob::begin_stretch() {
  check_began_ = work_time_;
  settle();
  if (stage_ != Stage::kRunning || is_finished()) return;
  const std::uint64_t first = job_->passes_done();
  const Seconds time = target_.double_check ? kDoubledStretch : kSampledStretch;
  const auto passes = static_cast<std::uint64_t>(static_cast<double>(passes_run_) * (time / (work_time_ + time)));
  stretch_stop_ = std::min(first + std::max<std::uint64_t>(passes, 1), course_.passes());
  stretch_start_ = job_->settled();
  stage_ = Stage::kTrying;
  job_->stop_at(stretch_stop_);
}

void CheckedJob::repeat_from(std::shared_ptr<const Snapshot> start, std::uint64_t stop) {
  first_outcome_ = hash_of(*job_->settled());
  before_repeat_ = job_->progress();
  stretch_start_ = std::move(start);
  stage_ = Stage::kRepeating;
  job_->stop_at(stop);
  job_->go_back_to(stretch_start_);
}

void CheckedJob::follow_stop() {
  if (!job_->has_stopped()) return;
  const Snapshot& now = *job_->settled();
  if (stage_ == Stage::kRepeating) {
    require(hash_of(now) == first_outcome_ && keeps_final_parameters(now));
    checked_ = job_->settled();
    check_due_ = work_time_ + kWorkPerCheck * (work_time_ - check_began_);
    run_on();
  } else if (now.history.diverged_step != 0) {
    // One flipped bit can make an infinity many steps later. The alarm is due within an epoch of where it was seen.
    const std::uint64_t epoch = course_.passes() / course_.epochs() + 1;
    repeat_from(checked_, std::min(now.history.passes_done + 2 * epoch, course_.passes()));
  } else if (stage_ == Stage::kTrying) {
    repeat_from(stretch_start_, stretch_stop_);
  } else if (job_->is_finished()) {
    require(keeps_final_parameters(now) && std::equal(now.kept_model.begin(), now.kept_model.end(), now.state.begin()));
  }
}

// Testing changes no parameter, so after the last step they must stay as they were checked.
bool CheckedJob::keeps_final_parameters(const Snapshot& now) const {
  return checked_->history.passes_done <= course_.last_training_pass() || now.history.diverged_step != 0 ||
         now.state == checked_->state;
}

void CheckedJob::require(bool is_same) const {
  if (is_same) return;
  throw WrongAnswerError{
      fmt::format("{} gave two answers for the same steps, at {}", target_name(target_), position())};
}

Progress CheckedJob::progress() const {
  if (stage_ != Stage::kRepeating) return job_->progress();
  Progress progress = before_repeat_;
  progress.beats = job_->progress().beats;
  return progress;
}

Json CheckedJob::answer() const { return job_->answer(); }

}  // namespace burro::train
