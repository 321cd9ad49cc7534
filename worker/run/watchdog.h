// Notices a device that never answers.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "kernels/opencl/target.h"

namespace burro {

class Watchdog {
 public:
  // Is called on the watchdog's thread, and should end the process: a hung driver call cannot be interrupted.
  using OnHang = std::function<void(const std::string& reason)>;

  // It begins at rest. On the twin it stays so.
  Watchdog(const Target& target, OnHang on_hang);

  // Each of these starts the time afresh.
  void expect_compiling() { watch(compile_deadline_); }
  void expect_launches() { watch(launch_deadline_); }
  void rest() { watch({}); }

  // The time stands still during something that is not the device's doing, such as a write to a slow disk.
  void look_away(const std::function<void()>& action);

  [[nodiscard]] bool is_half_spent() const {
    return deadline_.load() > Seconds{} && ticks_.load() * tick_ > deadline_.load() / 2;
  }

 private:
  void watch(Seconds deadline);
  void count_ticks(const std::stop_token& stop);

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
