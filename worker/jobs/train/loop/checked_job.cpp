#include "worker/jobs/train/loop/checked_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <nlohmann/json.hpp>

#include "kernels/cpu/thread_pool.h"
#include "support/awake_clock.h"
#include "support/errors.h"
#include "worker/run/target_choice.h"

namespace burro::train {
namespace {

constexpr Seconds kSampledStretch{0.025};
constexpr Seconds kDoubledStretch{0.5};
// Even if all of a check's time were lost, that would be 1.25%.
constexpr double kWorkPerCheck = 80;

// A guess at the time of the first check, which copies the state four times and hashes it twice.
Seconds likely_check_time(const Plan& plan) {
  constexpr Seconds kPerByte{7.5e-9};
  return 2 * kSampledStretch +
         kPerByte * (plan.buffers.all()[plan.state].bytes + plan.buffers.all()[plan.kept_model].bytes);
}

// A hash of where a run stands. It takes the arrays a block at a time, so that they can come straight from the device.
class OutcomeHash {
 public:
  // How many passes are reported before an alarm is seen depends on the bursts.
  explicit OutcomeHash(const History& history)
      : value_{history.diverged_step != 0 ? history.diverged_step : history.passes_done} {
    add(raw_bytes(std::span{&history.current, 1}));
    add(raw_bytes(std::span{history.epochs}));
  }

  // `block(index, count)` gives some of the array's values.
  void add_array(std::size_t size, const std::function<std::span<const float>(std::size_t, std::size_t)>& block) {
    constexpr std::size_t kPiece = 1 << 20;
    constexpr std::size_t kPiecesOfABlock = 8;
    cpu::ThreadPool pool{static_cast<unsigned>(
        std::clamp<std::size_t>(size / kPiece, 1, std::min<std::size_t>(kPiecesOfABlock, system::usable_cores())))};
    for (std::size_t at = 0; at < size; at += kPiecesOfABlock * kPiece) {
      const std::string_view bytes = raw_bytes(block(at, std::min(kPiecesOfABlock * kPiece, size - at)));
      std::array<std::size_t, kPiecesOfABlock> hashes{};
      pool.for_each(hashes.size(), [&](std::size_t i, unsigned /*thread*/) {
        const std::size_t share = bytes.size() / hashes.size() + 1;
        hashes.at(i) = std::hash<std::string_view>{}(bytes.substr(std::min(i * share, bytes.size()), share));
      });
      boost::hash_combine(value_, hashes);
    }
  }

  [[nodiscard]] std::size_t value() const { return value_; }

 private:
  void add(std::string_view bytes) { boost::hash_combine(value_, std::hash<std::string_view>{}(bytes)); }

  std::size_t value_;
};

std::size_t hash_of(const Snapshot& snapshot) {
  OutcomeHash hash{snapshot.history};
  for (const std::span<const float> values : {snapshot.kept_model, snapshot.state}) {
    hash.add_array(values.size(), [&](std::size_t at, std::size_t count) { return values.subspan(at, count); });
    if (snapshot.history.diverged_step != 0) break;
  }
  return hash.value();
}

}  // namespace

CheckedJob::CheckedJob(const TrainingSetup& setup, std::unique_ptr<TrainingJob> job, const Target& target)
    : batches_{setup.batches},
      layout_{setup.layout},
      job_{std::move(job)},
      target_{target},
      checked_{job_->settled()},
      check_due_{kWorkPerCheck * likely_check_time(job_->plan())} {
  run_on();
}

void CheckedJob::restore(checkpoint::State state) {
  job_->restore(std::move(state));
  checked_ = job_->settled();
  run_on();
}

CheckedState CheckedJob::last_checked() const {
  return {job_->bytes_of(*checked_), batches_.samples_before(checked_->history.passes_done) / progress().total};
}

// During a check this is the position of the stretch's start, which is what save() gives.
std::string CheckedJob::position() const { return job_->position_of(job_->settled()->history); }

// The last step and the last batch of the tests are always checked, so a device that has gone wrong and stays so cannot
// reach a result.
void CheckedJob::run_on() {
  mode_ = Mode::kRunning;
  const std::uint64_t end = batches_.end_pass();
  const std::array stops{batches_.last_training_pass(), end - (batches_.pass(end - 1).phase == kEpochEnd ? 2 : 1), end};
  job_->stop_at(*std::lower_bound(stops.begin(), stops.end(), job_->passes_done()), TrainingJob::AtStop::kSettle);
}

bool CheckedJob::is_check_due() const {
  // Where one pass takes longer than a stretch should, many must have run.
  const bool is_time = work_time_ >= check_due_ && static_cast<double>(passes_run_) >= kWorkPerCheck;
  return target_.double_check || is_time || job_->has_stopped();
}

void CheckedJob::advance(Seconds slice) {
  const Stopwatch stopwatch;
  const Seconds time_before = work_time_;
  if (mode_ == Mode::kRunning && is_check_due()) begin_stretch();
  const std::uint64_t passes_before = job_->passes_done();
  job_->advance(slice);
  passes_run_ += job_->passes_done() - passes_before;
  work_time_ = time_before + awake_part_of(stopwatch.elapsed());
  follow_stop();
  work_time_ = time_before + awake_part_of(stopwatch.elapsed());
}

void CheckedJob::settle() {
  if (mode_ != Mode::kRunning || is_finished()) return;
  job_->settle();
  follow_stop();
}

void CheckedJob::begin_stretch() {
  check_began_ = work_time_;
  settle();
  if (mode_ != Mode::kRunning || is_finished()) return;
  const std::uint64_t first = job_->passes_done();
  const Seconds time = target_.double_check ? kDoubledStretch : kSampledStretch;
  const auto passes = static_cast<std::uint64_t>(static_cast<double>(passes_run_) * (time / (work_time_ + time)));
  stretch_stop_ = std::min(first + std::max<std::uint64_t>(passes, 1), batches_.end_pass());
  mode_ = Mode::kTrying;
  job_->stop_at(stretch_stop_, TrainingJob::AtStop::kOnlyWait);
}

std::size_t CheckedJob::hash_on_device() const {
  OutcomeHash hash{job_->history()};
  std::vector<float> block;
  const Plan& plan = job_->plan();
  for (const BufferId buffer : {plan.kept_model, plan.state}) {
    hash.add_array(buffer == plan.state ? layout_.size : layout_.kept_size, [&](std::size_t at, std::size_t count) {
      block.resize(count);
      job_->engine().read(buffer, sizeof(float) * at, std::as_writable_bytes(std::span{block}));
      return std::span{block};
    });
    if (job_->history().diverged_step != 0) break;
  }
  return hash.value();
}

void CheckedJob::repeat_from(std::shared_ptr<const Snapshot> start, std::uint64_t stop) {
  first_outcome_ = hash_on_device();
  before_repeat_ = job_->progress();
  mode_ = Mode::kRepeating;
  job_->stop_at(stop, TrainingJob::AtStop::kOnlyWait);
  job_->go_back_to(std::move(start));
}

// The snapshot is hashed, and not the device's buffers, so that the reading of it is checked too.
void CheckedJob::end_repeat() {
  job_->settle();
  require(hash_of(*job_->settled()) == first_outcome_ && keeps_final_parameters(*job_->settled()));
  checked_ = job_->settled();
  check_due_ = work_time_ + kWorkPerCheck * (work_time_ - check_began_);
  run_on();
}

void CheckedJob::follow_stop() {
  if (!job_->has_stopped()) return;
  if (mode_ == Mode::kRepeating) {
    end_repeat();
  } else if (job_->has_ended_early()) {
    // One flipped bit can end a run many steps later. An alarm is due within an epoch of where it was seen.
    const std::uint64_t epoch = batches_.passes() / batches_.epochs() + 1;
    repeat_from(checked_, std::min(job_->passes_done() + 2 * epoch, batches_.end_pass()));
  } else if (mode_ == Mode::kTrying) {
    repeat_from(job_->settled(), stretch_stop_);
  } else if (job_->is_finished()) {
    const Snapshot& last = *job_->settled();
    require(keeps_final_parameters(last) &&
            std::equal(last.state.begin(), last.state.begin() + layout_.model_size, last.kept_model.begin()));
    checked_ = job_->settled();
  }
}

// Testing changes no parameter, so after the last step they must stay as they were checked.
bool CheckedJob::keeps_final_parameters(const Snapshot& now) const {
  return checked_->history.passes_done <= batches_.last_training_pass() || now.history.diverged_step != 0 ||
         raw_bytes(now.state) == raw_bytes(checked_->state);
}

void CheckedJob::require(bool is_same) const {
  if (is_same) return;
  throw WrongAnswerError{
      fmt::format("{} gave two answers for the same steps, at {}", target_name(target_), position())};
}

Progress CheckedJob::progress() const {
  if (mode_ != Mode::kRepeating) return job_->progress();
  Progress progress = before_repeat_;
  progress.beats = job_->progress().beats;
  return progress;
}

Json CheckedJob::answer() const { return job_->answer(); }

}  // namespace burro::train
