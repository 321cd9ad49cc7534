#include "worker/run/watchdog.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "support/scope_exit.h"
#include "support/text.h"

namespace burro {

Watchdog::Watchdog(const Target& target, OnHang on_hang) : on_hang_{std::move(on_hang)} {
  using namespace std::chrono_literals;
  if (!target.device) return;
  device_name_ = target.device->name;
  compile_deadline_ = target.hang_deadline.value_or(20min);
  // A CPU's driver may compile at any launch, and a task of the lowest priority may wait long for a core.
  const bool is_gpu = target.device->type == opencl::DeviceType::kGpu;
  launch_deadline_ = is_gpu ? target.hang_deadline.value_or(2min) : compile_deadline_;
  if (launch_deadline_ == Seconds{}) return;
  tick_ = std::clamp<Seconds>(launch_deadline_ / 8, 1ms, 1s);
  thread_ = std::jthread{[this](const std::stop_token& stop) { count_ticks(stop); }};
}

void Watchdog::watch(Seconds deadline) {
  ticks_ = 0;
  deadline_ = deadline;
}

void Watchdog::look_away(const std::function<void()>& action) {
  const ScopeExit look_back{[this, deadline = deadline_.exchange({})] { deadline_ = deadline; }};
  action();
}

void Watchdog::count_ticks(const std::stop_token& stop) {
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

}  // namespace burro
