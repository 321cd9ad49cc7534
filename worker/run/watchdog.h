// Notices a device that never answers.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "kernels/device/target.h"
#include "support/scope_exit.h"
#include "support/text.h"

namespace burro {

class Watchdog {
 public:
  // Is called on the watchdog's thread, and should end the process: a hung driver call cannot be interrupted.
  using OnHang = std::function<void(const std::string& reason)>;

  // It begins at rest. On the twin it stays so.
  Watchdog(const Target& target, OnHang on_hang) : on_hang_{std::move(on_hang)} {
    using namespace std::chrono_literals;
    if (!target.device) return;
    device_name_ = target.device->name;
    compile_deadline_ = target.hang_deadline.value_or(20min);
    // A CPU's driver may compile at any launch, and a task of the lowest priority may wait long for a core.
    const bool is_gpu = target.device->type == DeviceType::kGpu;
    launch_deadline_ = is_gpu ? target.hang_deadline.value_or(2min) : compile_deadline_;
    if (launch_deadline_ == Seconds{}) return;
    tick_ = std::clamp<Seconds>(launch_deadline_ / 8, 1ms, 1s);
    thread_ = std::jthread{[this](const std::stop_token& stop) { count_ticks(stop); }};
  }

  // Each of these starts the time afresh.
  void expect_compiling() { watch(compile_deadline_); }
  void expect_launches() { watch(launch_deadline_); }
  void rest() { watch({}); }

  // The time stands still during something that is not the device's doing, such as a write to a slow disk.
  void look_away(const std::function<void()>& action) {
    const ScopeExit look_back{[this, deadline = deadline_.exchange({})] { deadline_ = deadline; }};
    action();
  }

  [[nodiscard]] bool is_half_spent() const {
    return deadline_.load() > Seconds{} && ticks_.load() * tick_ > deadline_.load() / 2;
  }

 private:
  void watch(Seconds deadline) {
    ticks_ = 0;
    deadline_ = deadline;
  }

  void count_ticks(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, tick_, [&] { return stop.stop_requested(); })) {
      const Seconds deadline = deadline_;
      if (deadline == Seconds{} || ++ticks_ * tick_ <= deadline) continue;
      return on_hang_(fmt::format(
          "{} has finished nothing for {}, and seems to hang. The work up to the last checkpoint is kept; if this "
          "happens again, restart the machine or update the driver",
          device_name_, format_duration(deadline)));
    }
  }

  std::string device_name_;
  OnHang on_hang_;
  Seconds launch_deadline_{};
  Seconds compile_deadline_{};
  Seconds tick_{};
  std::atomic<Seconds> deadline_{};
  // Ticks are counted, so the time for which the process is frozen or the machine asleep does not count.
  std::atomic<std::int64_t> ticks_ = 0;
  std::jthread thread_;
};

}  // namespace burro
