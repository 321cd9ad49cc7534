#include "worker/boinc/boinc_host.h"

#include <boinc_api.h>
#include <error_numbers.h>
#include <version.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/system.h"
#include "worker/boinc/task_log.h"

namespace burro {
namespace {

BOINC_STATUS client_requests() {
  BOINC_STATUS status{};
  boinc_get_status(&status);
  return status;
}

TaskInfo task_info(const APP_INIT_DATA& data) {
  constexpr double kMostCores = 1 << 16;
  const bool is_gpu = data.gpu_type[0] != '\0' || data.gpu_usage > 0;
  // The client's deadline comes before the real one by the volunteer's buffer of work, which may be ten days.
  const Seconds buffer = Seconds{std::chrono::days{1}} * data.global_prefs.work_buf_min_days;
  return {.has_client = true,
          .assignment = {.gpu_type = data.gpu_type,
                         .opencl_index = is_gpu ? data.gpu_opencl_dev_index : -1,
                         .device_number = is_gpu ? data.gpu_device_num : -1,
                         .cores = static_cast<unsigned>(std::clamp(data.ncpus, 1.0, kMostCores))},
          .names_cores = data.ncpus > 0,
          .project_folder = data.project_dir[0] != '\0' ? data.project_dir : ".",
          .app_name = data.app_name,
          .unit_name = data.wu_name,
          .deadline =
              data.computation_deadline > 0 ? std::optional{data.computation_deadline + buffer.count()} : std::nullopt,
          .earlier_time = Seconds{data.starting_elapsed_time},
          .account_key = data.authenticator};
}

}  // namespace

std::string BoincHost::api_version() { return BOINC_VERSION_STRING; }

bool BoincHost::is_started_by_client() {
  APP_INIT_DATA data;
  return file_exists(kInitDataName) && boinc_parse_init_data_file() == 0 && boinc_get_init_data(data) == 0 &&
         data.client_pid == system::parent_process_id();
}

BoincHost::BoincHost(std::optional<Seconds> checkpoint_interval) : checkpoint_interval_{checkpoint_interval} {
  system::on_stop_signal([signalled = signalled_](int /*number*/) { *signalled = true; });
  BOINC_OPTIONS options{};
  boinc_options_defaults(options);
  options.direct_process_action = 0;  // or the library would freeze or end us wherever we were, without a checkpoint
  if (const int error = boinc_init_options(&options); error != 0) {
    throw DiskError{"start", "the BOINC API", fmt::format("its error {}; is this folder writable?", error)};
  }
  if (!file_exists(kInitDataName)) return;
  APP_INIT_DATA data;
  boinc_get_init_data(data);
  task_ = task_info(data);
  checkpoint_cpu_time_ = data.wu_cpu_time;
  if (data.client_pid == system::parent_process_id()) client_id_ = data.client_pid;
}

std::optional<std::string_view> BoincHost::reason_to_leave() const {
  const BOINC_STATUS status = client_requests();
  if (status.abort_request != 0) return "Aborted by the client";
  if (status.quit_request != 0) return "Suspending: the client asks us to quit";
  // The library looks for the client only every ten seconds.
  if (status.no_heartbeat != 0 || (client_id_ && *client_id_ != system::parent_process_id())) {
    return "Suspending: the client is gone";
  }
  if (*signalled_) return "Suspending: a signal asks us to quit";
  return std::nullopt;
}

void BoincHost::leave_on_request_while_starting() {
  start_watcher_ = std::jthread{[this](const std::stop_token& started) {
    for (; !started.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{10})) {
      if (const auto reason = reason_to_leave()) {
        log::write(*reason);
        leave();
      }
    }
  }};
}

std::filesystem::path BoincHost::resolve(std::string_view name) const {
  std::string path;
  boinc_resolve_filename_s(std::string{name}.c_str(), path);
  return path;
}

Host::Order BoincHost::order() {
  if (const auto reason = reason_to_leave()) {
    log::write(*reason);
    return Order::kQuit;
  }
  since_order_.restart();
  const Seconds now = since_start_.elapsed();
  const bool was_suspended = std::exchange(suspended_, client_requests().suspended != 0);
  if (!suspended_) {
    if (was_suspended) since_resumed_.emplace();
    pauses_.note_working(now);
    return Order::kGoOn;
  }
  // A line for each of the throttle's pauses would keep the disk awake.
  if (!was_suspended && (!since_resumed_ || since_resumed_->elapsed() > std::chrono::minutes{2})) {
    boinc::trim_log(kLogName);
    log::info("Suspending at {:.2f}%", 100 * fraction_);
  }
  pauses_.note_paused(now);
  return pauses_.is_long(now) ? Order::kSaveAndPause : Order::kPause;
}

void BoincHost::report(const Progress& progress) {
  fraction_ = std::max(fraction_, progress.fraction());
  boinc_fraction_done(fraction_);
  if (first_fraction_) return watch_deadline();
  deadline_watch_.emplace(fraction_, task_.earlier_time);
  first_cpu_time_ = system::cpu_time();
  system::reclaim_abort_signal();
  start_watcher_ = {};
  first_fraction_ = fraction_;
  tell_client_now();
}

void BoincHost::watch_deadline() {
  work_time_ += since_order_.elapsed();
  if (!task_.deadline) return;
  // A CPU task has the lowest priority, and the time in which other programs had the cores says nothing of its speed.
  const Seconds cpu_time = (system::cpu_time() - first_cpu_time_) / task_.assignment.cores;
  deadline_watch_->note_progress(fraction_, task_.assignment.is_gpu() ? work_time_ : std::min(work_time_, cpu_time),
                                 Seconds{*task_.deadline} - std::chrono::system_clock::now().time_since_epoch());
}

bool BoincHost::wants_checkpoint() {
  return boinc_time_to_checkpoint() != 0 ||
         (checkpoint_interval_ && since_checkpoint_.elapsed() >= *checkpoint_interval_);
}

void BoincHost::checkpoint_written() {
  since_checkpoint_.restart();
  boinc_checkpoint_completed();
  boinc_wu_cpu_time(checkpoint_cpu_time_);
  const double gained = fraction_ - first_fraction_.value_or(0);
  has_got_far_ = gained >= 0.05 || (gained > 0 && since_start_.elapsed() >= std::chrono::minutes{5});
  tell_client_now();
}

// The library reports to the client only once a second, and not at all while we are suspended.
void BoincHost::tell_client_now() const {
  // The channel holds one message, and an older one that the client has not read would keep ours out.
  std::array<char, MSG_CHANNEL_SIZE> stale{};
  if (boinc_is_standalone() == 0) app_client_shm->shm->app_status.get_msg(stale.data());
  double cpu_time = 0;
  boinc_wu_cpu_time(cpu_time);
  boinc_report_app_status(cpu_time, checkpoint_cpu_time_, fraction_);
}

// Status 0 without boinc_finish() means "start me again".
void BoincHost::leave() const { std::_Exit(client_requests().abort_request != 0 ? EXIT_ABORTED_BY_CLIENT : 0); }

void BoincHost::retry_later(Seconds delay, const std::string& reason, bool is_notice) {
  start_watcher_ = {};
  system::skip_exit_handlers();
  boinc_temporary_exit(static_cast<int>(delay.count()), reason.c_str(), is_notice);
  // The disk is too full even for the note of the delay, so wait it out here.
  for (const Stopwatch waited; waited.elapsed() < delay && !reason_to_leave();) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
  leave();
}

void BoincHost::finish(int status) {
  start_watcher_ = {};
  system::skip_exit_handlers();
  boinc_finish(status);
  std::_Exit(status);
}

}  // namespace burro
