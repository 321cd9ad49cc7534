#include "worker/boinc/boinc_host.h"

#include <algorithm>

#include "support/log.h"
#include "support/system.h"
#include "worker/boinc/project_folder.h"
#include "worker/boinc/task_log.h"

namespace burro {
namespace {

TaskInfo task_info(const boinc::InitData& data) {
  constexpr double kMostCores = 1 << 16;
  const bool is_gpu = !data.gpu_type.empty() || data.gpu_usage > 0;
  // The client's deadline comes before the real one by the volunteer's buffer of work, which may be ten days.
  const Seconds buffer = Seconds{std::chrono::days{1}} * data.work_buf_min_days;
  return {.has_client = true,
          .assignment = {.gpu_type = data.gpu_type,
                         .opencl_index = is_gpu ? data.gpu_opencl_dev_index : -1,
                         .device_number = is_gpu ? data.gpu_device_num : -1,
                         .cores = static_cast<unsigned>(std::clamp(data.ncpus, 1.0, kMostCores))},
          .names_cores = data.ncpus > 0,
          .project_folder = boinc::project_folder_called(data.project_dir),
          .app_name = data.app_name,
          .unit_name = data.wu_name,
          .deadline =
              data.computation_deadline > 0 ? std::optional{data.computation_deadline + buffer.count()} : std::nullopt,
          .earlier_time = Seconds{data.starting_elapsed_time},
          .account_key = data.authenticator};
}

}  // namespace

bool BoincHost::is_started_by_client() {
  const std::optional<boinc::InitData> data = boinc::read_init_data();
  return data && data->client_pid == system::parent_process_id();
}

BoincHost::BoincHost(std::optional<Seconds> checkpoint_interval) : checkpoint_interval_{checkpoint_interval} {
  system::on_stop_signal([signalled = signalled_](int /*number*/) { *signalled = true; });
  client_ = boinc::Client::join();
  const std::optional<boinc::InitData> data = boinc::read_init_data();
  if (!data) return;
  task_ = task_info(*data);
  expects_client_ = data->client_pid != 0;
  preferences_ = boinc::Preferences::read().value_or(preferences_);
  if (data->client_pid == system::parent_process_id()) client_id_ = data->client_pid;
}

void BoincHost::require_connection() const {
  if (!expects_client_ || client_->is_connected()) return;
  throw MachineError{"cannot open the memory that the client shares with the task; if this goes on, restart BOINC"};
}

void BoincHost::watch_preferences() {
  if (since_preferences_read_.elapsed() < Seconds{1}) return;
  since_preferences_read_.restart();
  const boinc::Preferences latest = boinc::Preferences::read().value_or(preferences_);
  has_new_preferences_ = std::exchange(preferences_, latest) != latest;
}

std::optional<std::string_view> BoincHost::reason_to_leave() const {
  const boinc::Requests requests = client_->requests();
  if (requests.abort) return "Aborted by the client";
  if (requests.quit) return "Suspending: the client asks us to quit";
  // BOINC's library looks for the client only every ten seconds.
  if (requests.is_client_gone || (client_id_ && *client_id_ != system::parent_process_id())) {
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

Host::Order BoincHost::order() {
  if (const auto reason = reason_to_leave()) {
    log::write(*reason);
    return Order::kQuit;
  }
  if (!suspended_) watch_preferences();
  if (has_new_preferences_) return Order::kQuit;
  since_order_.restart();
  const Seconds now = since_start_.elapsed();
  const bool was_suspended = std::exchange(suspended_, client_->requests().suspend);
  if (!suspended_) {
    if (was_suspended) since_resumed_.emplace();
    pauses_.note_working(now);
    return Order::kGoOn;
  }
  // A line for each of the throttle's pauses would keep the disk awake.
  if (!was_suspended && (!since_resumed_ || since_resumed_->elapsed() > std::chrono::minutes{2})) {
    boinc::trim_log(boinc::kLogName);
    log::info("Suspending at {:.2f}%", 100 * fraction_);
  }
  pauses_.note_paused(now);
  return pauses_.is_long(now) ? Order::kSaveAndPause : Order::kPause;
}

void BoincHost::report(const Progress& progress) {
  fraction_ = std::max(fraction_, progress.fraction());
  client_->note_fraction_done(fraction_);
  if (first_fraction_) return watch_deadline();
  deadline_watch_.emplace(fraction_, task_.earlier_time);
  first_cpu_time_ = system::cpu_time();
  system::reclaim_abort_signal();
  start_watcher_ = {};
  first_fraction_ = fraction_;
  client_->send_status();
}

void BoincHost::watch_deadline() {
  work_time_ += awake_part_of(since_order_.elapsed());
  if (!task_.deadline) return;
  // A CPU task has the lowest priority, and the time in which other programs had the cores says nothing of its speed.
  const Seconds cpu_time = (system::cpu_time() - first_cpu_time_) / task_.assignment.cores;
  deadline_watch_->note_progress(fraction_, task_.assignment.is_gpu() ? work_time_ : std::min(work_time_, cpu_time),
                                 Seconds{*task_.deadline} - std::chrono::system_clock::now().time_since_epoch());
}

bool BoincHost::wants_checkpoint() {
  return client_->wants_checkpoint() || (checkpoint_interval_ && since_checkpoint_.elapsed() >= *checkpoint_interval_);
}

void BoincHost::checkpoint_written() {
  since_checkpoint_.restart();
  client_->note_checkpoint();
  const double gained = fraction_ - first_fraction_.value_or(0);
  has_got_far_ = gained >= 0.05 || (gained > 0 && since_start_.elapsed() >= std::chrono::minutes{5});
  client_->send_status();
}

// Status 0 without boinc_finish() means "start me again".
void BoincHost::leave() const {
  constexpr int kAbortedByClient = 194;
  system::exit_now(client_->requests().abort ? kAbortedByClient : 0);
}

void BoincHost::retry_later(Seconds delay, const std::string& reason, bool is_notice) {
  start_watcher_ = {};
  client_->exit_temporarily(delay, reason, is_notice);
  // The disk is too full even for the note of the delay, so wait it out here.
  for (const Stopwatch waited; waited.elapsed() < delay && !reason_to_leave();) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
  leave();
}

void BoincHost::finish(int status) {
  start_watcher_ = {};
  client_->finish(status);
  system::exit_now(status);
}

}  // namespace burro
