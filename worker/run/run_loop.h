#pragma once

#include <thread>
#include <utility>

#include "checkpoint/store.h"
#include "support/awake_clock.h"
#include "support/errors.h"
#include "worker/run/host.h"
#include "worker/run/job.h"
#include "worker/run/watchdog.h"

namespace burro {

inline void write_checkpoint(const Job& job, checkpoint::Store& checkpoints, Watchdog& watchdog) {
  watchdog.look_away([&] {
    if (checkpoint::State state = job.save()) checkpoints.save(std::move(state));
  });
}

// Advances the job until it is finished or the host says quit. Either way its work is in a checkpoint.
// If the device fails, the work that had reached the host is saved too, except after a WrongAnswerError.
// It keeps the clock running.
inline void run_loop(Job& job, Host& host, checkpoint::Store& checkpoints, Watchdog& watchdog, AwakeClock& clock) try {
  using namespace std::chrono_literals;
  constexpr Seconds kSlice = 10ms;
  constexpr Seconds kPausedNap = 100ms;

  bool unsaved = false;
  const auto save = [&] {
    if (std::exchange(unsaved, false)) {
      job.settle();
      write_checkpoint(job, checkpoints, watchdog);
    }
    host.checkpoint_written();
  };

  std::uint64_t beats = 0;
  bool seems_hung = false;
  host.report(job.progress());
  while (!job.is_finished()) {
    clock.elapsed();
    const Host::Order order = host.order();
    if (order == Host::Order::kQuit) break;
    if (order != Host::Order::kGoOn) {
      if (unsaved && order == Host::Order::kSaveAndPause) save();
      watchdog.look_away([&] { std::this_thread::sleep_for(kPausedNap); });
      continue;
    }
    unsaved = true;
    job.advance(kSlice);
    const Progress progress = job.progress();
    if (std::exchange(beats, progress.beats) != progress.beats) watchdog.expect_launches();
    const bool seemed_hung = std::exchange(seems_hung, watchdog.is_half_spent());
    if (seems_hung && !seemed_hung) write_checkpoint(job, checkpoints, watchdog);
    host.report(progress);
    if (host.wants_checkpoint()) save();
  }
  save();
} catch (const WrongAnswerError&) {
  throw;
} catch (const DeviceError&) {
  write_checkpoint(job, checkpoints, watchdog);  // what was done before the device failed still stands
  throw;
}

}  // namespace burro
