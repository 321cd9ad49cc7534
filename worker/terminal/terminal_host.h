// The host of `burro run`: a person at a terminal, or a script.
#pragma once

#include <atomic>
#include <memory>

#include "support/awake_clock.h"
#include "worker/run/host.h"
#include "worker/terminal/progress_line.h"

namespace burro {

class TerminalHost final : public Host {
 public:
  // Takes over the stop signals, so make it before any thread starts. Without a terminal, progress gets lines in the
  // log.
  TerminalHost(std::filesystem::path folder, Seconds checkpoint_interval, Seconds line_interval = Seconds{10});

  [[nodiscard]] std::filesystem::path resolve(std::string_view name) const override { return folder_ / name; }
  [[nodiscard]] std::filesystem::path checkpoint_folder() const override { return folder_; }
  Order order() override;
  void report(const Progress& progress) override;
  bool wants_checkpoint() override { return since_checkpoint_.elapsed() >= checkpoint_interval_; }
  void checkpoint_written() override { since_checkpoint_.restart(); }

  // After a quit: ends the process as a shell expects, without waiting for the launches that are under way.
  [[noreturn]] void exit_as_signalled() const;

 private:
  // Shared with the thread that waits for signals, which outlives us.
  struct Signals {
    std::atomic<bool> has_work_to_save{false};
    std::atomic<int> received{0};
  };

  std::filesystem::path folder_;
  Seconds checkpoint_interval_;
  Seconds line_interval_;
  std::shared_ptr<Signals> signals_ = std::make_shared<Signals>();
  Stopwatch since_checkpoint_;
  AwakeClock since_start_;
  Stopwatch since_shown_;
  ProgressLine line_;
};

// A Watchdog's OnHang for a program at a terminal.
[[noreturn]] void exit_after_hang(const std::string& reason);

}  // namespace burro
