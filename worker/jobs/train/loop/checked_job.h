// Training, in which now and then a stretch of passes is run twice from one state and must come out the same.
//
// The host never holds more than two snapshots: the one that was checked last, and the job's own.
#pragma once

#include "worker/jobs/train/loop/job.h"

namespace burro::train {

class CheckedJob final : public Job {
 public:
  CheckedJob(const TrainingSetup& setup, std::unique_ptr<TrainingJob> job, const Target& target);

  void advance(Seconds slice) override;
  [[nodiscard]] bool is_finished() const override { return mode_ == Mode::kRunning && job_->is_finished(); }
  [[nodiscard]] Progress progress() const override;

  void settle() override;
  [[nodiscard]] checkpoint::State save() const override { return job_->save(); }
  [[nodiscard]] CheckedState last_checked() const override;
  void restore(checkpoint::State state) override;
  void upload() override { job_->upload(); }
  [[nodiscard]] std::string position() const override;

  [[nodiscard]] Json answer() const override;
  [[nodiscard]] std::map<std::string, ByteSource> files() const override { return job_->files(); }

 private:
  enum class Mode : std::uint8_t { kRunning, kTrying, kRepeating };

  [[nodiscard]] bool is_check_due() const;
  void run_on();
  void begin_stretch();
  void repeat_from(std::shared_ptr<const Snapshot> start, std::uint64_t stop);
  void follow_stop();
  void end_repeat();
  [[nodiscard]] std::size_t hash_on_device() const;
  [[nodiscard]] bool keeps_final_parameters(const Snapshot& now) const;
  void require(bool is_same) const;

  const BatchSchedule& batches_;
  const nn::StateLayout& layout_;
  std::unique_ptr<TrainingJob> job_;
  Target target_;
  Mode mode_ = Mode::kRunning;
  std::shared_ptr<const Snapshot> checked_;
  std::uint64_t stretch_stop_ = 0;
  std::size_t first_outcome_ = 0;  // a hash
  Progress before_repeat_;

  // Time spent within advance() and settle(), so pauses do not count.
  Seconds work_time_{};
  Seconds check_began_{};
  Seconds check_due_;
  std::uint64_t passes_run_ = 0;
};

}  // namespace burro::train
