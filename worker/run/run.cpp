#include "worker/run/run.h"

#include <future>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "worker/run/earlier_work.h"
#include "worker/run/retry_policy.h"
#include "worker/run/run_loop.h"
#include "worker/run/target_choice.h"
#include "workunits/result.h"

namespace burro {
namespace {

std::filesystem::path created(const std::filesystem::path& folder) {
  create_folder(folder);
  return folder;
}

void log_rate(double done, std::string_view noun, Seconds time, Seconds cpu_time) {
  log::info("Did {} {} in {}: {} {}/s, with {:.1f}% of a core", format_magnitude(done), noun, format_duration(time),
            format_magnitude(done / time.count()), noun, 100 * cpu_time / time);
}

}  // namespace

Run::Run(const Unit& unit, std::string unit_name, Host& host, Reuse reuse)
    : unit_{unit},
      canonical_(unit.canonical()),
      unit_name_{std::move(unit_name)},
      host_{host},
      reuse_{reuse},
      lock_{created(host.checkpoint_folder())},
      checkpoints_{host.checkpoint_folder(), unit_digest(unit.lineage(canonical_))} {
  for (const std::string& name : unit.kind().outputs()) unit.inputs.refuse_to_overwrite(host.resolve(name));
  for (const std::filesystem::path& path : checkpoints_.paths()) unit.inputs.refuse_to_overwrite(path);

  if (reuse == Reuse::kAll) {
    EarlierWork earlier = find_earlier_work(unit, canonical_, host, checkpoints_);
    result_ = std::move(earlier.result);
    saved_state_ = std::move(earlier.state);
  } else if (reuse == Reuse::kCheckpoint) {
    saved_state_ = checkpoints_.load([](const std::filesystem::path& path, std::uint32_t /*version*/) {
      log::warning("{} is of another unit or a newer Burro, so the task begins again", path.string());
    });
  }
  resumes_ = saved_state_ != nullptr;
}

void Run::make_job(const Target& target) {
  job_ = unit_.make_job(target);
  // --fresh deletes checkpoints only once the device has opened, so a mistyped --device loses no work.
  if (std::exchange(reuse_, Reuse::kCheckpoint) == Reuse::kNothing) {
    checkpoints_.clear();
    for (const std::string& name : unit_.kind().outputs()) remove_file(host_.resolve(name));
  }
  if (saved_state_) {
    job_->restore(std::move(saved_state_));
    log::info("Resuming at {}", job_->position());
  }
  if (std::exchange(keeps_side_files_, false))
    update_side_files(host_.checkpoint_folder(), unit_.side_files(/*is_finished=*/false));
  job_->upload();
}

double Run::go_back_to_checked_state() {
  CheckedState checked = job_->last_checked();
  saved_state_ = std::move(checked.state);
  return checked.fraction;
}

void Run::work_with_retries(Target& target) {
  for (RetryPolicy retries;; job_.reset()) {
    watchdog_->expect_compiling();
    try {
      make_job(target);
      const Progress before = job_->progress();
      AwakeClock& clock = retries.note_start(before.fraction());
      const Seconds cpu_before = system::cpu_time();
      run_loop(*job_, host_, checkpoints_, *watchdog_, clock);
      log_rate(job_->progress().done - before.done, before.noun, clock.elapsed(), system::cpu_time() - cpu_before);
      return;
    } catch (const WrongAnswerError& error) {
      if (!job_) throw RetryPolicy::failed_at_start(error);
      const double fraction = go_back_to_checked_state();
      // Twice, so that the previous checkpoint holds none of the doubtful work either.
      for (int copy = 0; copy < 2; ++copy) watchdog_->look_away([&] { checkpoints_.save(saved_state_); });
      retries.prepare_retry(error, fraction, target);
    } catch (const ShortageError& error) {
      retries.prepare_retry(error, job_ ? go_back_to_checked_state() : 0, target);
    }
  }
}

void Run::work(Target& target, const Watchdog::OnHang& on_hang) {
  check_writable(host_.resolve(kResultName));  // the first checkpoint may be minutes of work away
  log_target(target);
  log::detail("Unit: {}", unit_name_);
  for (const std::string& line : unit_.describe()) log::write(line, log::Line::kDetail);
  watchdog_.emplace(target, on_hang);
  work_with_retries(target);
  watchdog_->rest();
  if (job_->is_finished()) return write_outputs();
  log::info("Stopped at {}, with a checkpoint", job_->position());
}

void Run::write_outputs() {
  std::future<Json> answer = std::async([&] { return job_->answer(); });  // it hashes a model
  // The result comes last: it says that the others are whole.
  for (const auto& [name, bytes] : job_->files()) {
    write_file(host_.resolve(name), bytes);
    log::info("Wrote {}", host_.resolve(name).string());
  }
  std::string text = result_text(canonical_, answer.get());
  write_file(host_.resolve(kResultName), text);
  log::info("Wrote {}", host_.resolve(kResultName).string());
  result_ = std::move(text);
}

}  // namespace burro
