#include "worker/run_loop.h"

#include <thread>

#include "support/errors.h"

namespace burro {

void run_loop(Job& job, Host& host, checkpoint::Store& checkpoints) {
  using namespace std::chrono_literals;
  constexpr Seconds kSlice = 10ms;
  constexpr Seconds kPausedNap = 100ms;

  const std::string first_state = job.save();
  bool unsaved = false;
  const auto save = [&] {
    if (unsaved) {
      job.settle();
      checkpoints.save(job.save());
    }
    unsaved = false;
    host.checkpoint_written();
  };

  host.report(job.progress());
  while (!job.is_finished()) {
    const Host::Order order = host.order();
    if (order == Host::Order::kQuit) break;
    if (order == Host::Order::kPause) {
      if (unsaved) save();
      std::this_thread::sleep_for(kPausedNap);
      continue;
    }
    unsaved = true;
    try {
      job.advance(kSlice);
    } catch (const UnfitDeviceError&) {
      // It was caught computing wrongly, so none of its work can be trusted: not in the previous checkpoint either.
      checkpoints.save(first_state);
      checkpoints.save(first_state);
      throw;
    } catch (const DeviceError&) {
      checkpoints.save(job.save());  // what was done before the device failed still stands
      throw;
    }
    host.report(job.progress());
    if (host.wants_checkpoint()) save();
  }
  save();
}

}  // namespace burro
