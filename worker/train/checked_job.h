// Training, in which now and then a stretch of passes is run twice from one state and must come out the same.
#pragma once

#include "worker/train/job.h"

namespace burro::train {

class CheckedJob final : public Job {
 public:
  CheckedJob(const Course& course, std::unique_ptr<TrainingJob> job, const Target& target);

  void advance(Seconds slice) override;
  [[nodiscard]] bool is_finished() const override { return stage_ == Stage::kRunning && job_->is_finished(); }
  [[nodiscard]] Progress progress() const override;

  void settle() override;
  [[nodiscard]] std::string save() const override { return trusted().encode(); }
  [[nodiscard]] CheckedState last_checked() const override;
  void restore(std::string_view state) override;
  [[nodiscard]] std::string position() const override { return job_->position_of(trusted().history); }

  [[nodiscard]] Json answer() const override;
  [[nodiscard]] std::map<std::string, std::string> files() const override { return job_->files(); }

 private:
  enum class Stage : std::uint8_t { kRunning, kTrying, kRepeating };

  [[nodiscard]] const Snapshot& trusted() const {
    return stage_ == Stage::kRunning ? *job_->settled() : *stretch_start_;
  }
  [[nodiscard]] bool is_check_due() const;
  void run_on();
  void begin_stretch();
  void repeat_from(std::shared_ptr<const Snapshot> start, std::uint64_t stop);
  void follow_stop();
  [[nodiscard]] bool keeps_final_parameters(const Snapshot& now) const;
  void require(bool is_same) const;

  const Course& course_;
  std::unique_ptr<TrainingJob> job_;
  Target target_;
  Stage stage_ = Stage::kRunning;
  std::shared_ptr<const Snapshot> checked_;
  std::shared_ptr<const Snapshot> stretch_start_;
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
