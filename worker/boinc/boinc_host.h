// The host of a BOINC task.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "support/awake_clock.h"
#include "worker/boinc/assignment.h"
#include "worker/boinc/client/client.h"
#include "worker/boinc/deadline.h"
#include "worker/boinc/pauses.h"
#include "worker/boinc/preferences.h"
#include "worker/run/host.h"

namespace burro {

// What follows from init_data.xml.
struct TaskInfo {
  bool has_client = false;  // if not, the rest is at its default
  boinc::Assignment assignment;
  bool names_cores = false;
  std::filesystem::path project_folder = ".";
  std::string app_name;
  std::string unit_name;
  std::optional<double> deadline;  // for the report, in seconds since 1970
  Seconds earlier_time{};          // that the task has run before this start
  std::string account_key;         // only so that it can be kept out of the log
};

class BoincHost final : public Host {
 public:
  static bool is_started_by_client();

  // Joins the client, and sends stderr to its log. Takes over the stop signals, so make it before any thread starts.
  // With an interval, it checkpoints at least that often.
  explicit BoincHost(std::optional<Seconds> checkpoint_interval);

  [[nodiscard]] const TaskInfo& task() const { return task_; }
  // Whether this start has checkpointed so much work that the machine seems to be in order.
  [[nodiscard]] bool has_got_far() const { return has_got_far_; }

  // Throws a MachineError if a client has started the task, and its requests cannot be heard.
  void require_connection() const;

  [[nodiscard]] const boinc::Preferences& preferences() const { return preferences_; }
  // New preferences end the run loop as a quit does. This tells the two apart, once.
  bool take_new_preferences() { return std::exchange(has_new_preferences_, false); }

  // Until the run loop begins, ends the process as soon as the client wants that: a driver may compile for seconds.
  void leave_on_request_while_starting();

  [[nodiscard]] std::filesystem::path resolve(std::string_view name) const override { return client_->resolve(name); }
  [[nodiscard]] std::filesystem::path checkpoint_folder() const override { return "."; }
  Order order() override;
  // Throws a boinc::DeadlineError if the task cannot end in time.
  void report(const Progress& progress) override;
  bool wants_checkpoint() override;
  void checkpoint_written() override;

  // After a quit: ends the process without waiting for the launches that are under way.
  [[noreturn]] void leave() const;
  // The client starts the task again after `delay`. It shows a notice to the volunteer, and logs any other reason.
  [[noreturn]] void retry_later(Seconds delay, const std::string& reason, bool is_notice);
  // Ends the task for good; with status 0, the client uploads the outputs.
  [[noreturn]] void finish(int status);

 private:
  [[nodiscard]] std::optional<std::string_view> reason_to_leave() const;
  void watch_deadline();
  void watch_preferences();

  std::unique_ptr<boinc::Client> client_;
  TaskInfo task_;
  bool expects_client_ = false;
  boinc::Preferences preferences_;
  bool has_new_preferences_ = false;
  Stopwatch since_preferences_read_;
  std::optional<int> client_id_;  // if the client is our parent
  // Shared with the thread that waits for signals, which outlives us.
  std::shared_ptr<std::atomic<bool>> signalled_ = std::make_shared<std::atomic<bool>>(false);
  std::optional<Seconds> checkpoint_interval_;
  Stopwatch since_checkpoint_;
  std::optional<double> first_fraction_;
  double fraction_ = 0;
  AwakeClock since_start_;
  bool has_got_far_ = false;
  bool suspended_ = false;
  std::optional<Stopwatch> since_resumed_;
  boinc::Pauses pauses_;
  std::optional<boinc::DeadlineWatch> deadline_watch_;
  Stopwatch since_order_;
  Seconds work_time_{};
  Seconds first_cpu_time_{};
  std::jthread start_watcher_;
};

}  // namespace burro
