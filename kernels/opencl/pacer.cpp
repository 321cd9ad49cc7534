#include "kernels/opencl/pacer.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace burro {
namespace {

using namespace std::chrono_literals;

// While launches grow they finish far sooner than the last ones suggest, so naps begin short and double.
constexpr double kLeastPatience = 1.0 / 64;
constexpr double kMostPatience = 0.4;

// A GPU draws the desktop between our launches. A CPU is shared by the system's scheduler, so launches may be longer.
Seconds launch_time_for(const Target& target) {
  if (target.gentle) return 4ms;
  return target.device && target.device->type == opencl::DeviceType::kCpu ? 60ms : 20ms;
}

}  // namespace

Pacer::Pacer(const Target& target)
    : launch_time_{launch_time_for(target) / (1 << target.shortages)},
      gentle_{target.gentle},
      patience_{kLeastPatience} {}

void Pacer::record(double work, Seconds time, bool ran_dry) {
  constexpr double kFade = 0.6;
  work_ = work_ * kFade + work;
  time_ = time_ * kFade + std::max<Seconds>(time, 1us);
  if (ran_dry) patience_ = kLeastPatience;
}

void Pacer::note_slice_begun() { was_paused_ = was_paused_ || since_slice_.elapsed() > 50ms; }

void Pacer::note_finished(double work, bool ran_dry) {
  if (work == 0) return;
  const Seconds time = since_finished_.elapsed();
  since_finished_.restart();
  if (std::exchange(was_paused_, false)) return;
  record(work, time, ran_dry);
  std::this_thread::sleep_for(rest_after(time));
}

double Pacer::launch_size() const { return work_ == 0 ? 0 : work_ * (launch_time_ / time_); }

bool Pacer::wants_more(double queued) const { return queued == 0 || (!gentle_ && queued < 1.8 * launch_size()); }

Seconds Pacer::next_nap(double queued) {
  const Seconds expected = work_ == 0 ? launch_time_ : time_ * (queued / work_);
  const double patience = std::exchange(patience_, std::min(2 * patience_, kMostPatience));
  return std::clamp<Seconds>(expected * patience, 50us, launch_time_);
}

Seconds Pacer::rest_after(Seconds time) const { return gentle_ ? std::min(time, 4 * launch_time_) : Seconds{}; }

}  // namespace burro
