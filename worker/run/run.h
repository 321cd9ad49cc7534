// One run of a unit in its folder: from what earlier runs left there, to the result or the next checkpoint.
#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "checkpoint/store.h"
#include "support/system.h"
#include "worker/run/host.h"
#include "worker/run/unit.h"
#include "worker/run/watchdog.h"

namespace burro {

class Run {
 public:
  // What to take over from earlier runs. The rest will be overwritten. Another unit's work is refused with kAll, and
  // passed over with kCheckpoint.
  enum class Reuse : std::uint8_t { kAll, kCheckpoint, kNothing };

  // Locks the folder. Throws an InputError if an output would replace one of the unit's inputs.
  Run(const Unit& unit, std::string unit_name, Host& host, Reuse reuse);

  // The bytes of result.json, if it was there or has been written.
  [[nodiscard]] const std::optional<std::string>& result() const { return result_; }

  // Whether there was a checkpoint to carry on from.
  [[nodiscard]] bool resumes() const { return resumes_; }

  // Works until the result is written or the host says quit. The device stays open until the Run is destroyed.
  // After a wrong answer or a shortage it tries again with a new job, as far as RetryPolicy allows; the target keeps
  // what that has changed.
  void work(Target& target, const Watchdog::OnHang& on_hang);

  // For a person's folder: work() then writes the unit's side files, once the device has taken the job.
  void keep_side_files() { keeps_side_files_ = true; }

 private:
  void make_job(const Target& target);
  // Makes the last checked state the start of the next job, and gives the share of the unit that is done in it.
  double go_back_to_checked_state();
  void work_with_retries(Target& target);
  void write_outputs();

  const Unit& unit_;
  Json canonical_;
  std::string unit_name_;
  Host& host_;
  Reuse reuse_;
  system::FolderLock lock_;
  checkpoint::Store checkpoints_;
  checkpoint::State saved_state_;
  bool resumes_ = false;
  bool keeps_side_files_ = false;
  std::optional<std::string> result_;
  std::optional<Watchdog> watchdog_;  // it outlives the job, because closing a device may hang too
  std::unique_ptr<Job> job_;
};

}  // namespace burro
