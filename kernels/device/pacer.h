// Sizes launches by measured time, and says how long the host may sleep. Work is counted in any unit the job likes.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/device/target.h"
#include "support/awake_clock.h"
#include "support/system.h"

namespace burro {

class Pacer {
 public:
  explicit Pacer(const Target& target)
      : share_{std::min(target.time_share, target.gentle ? 0.5 : 1)},
        launch_time_{launch_time_for(target) / (1 << target.shortages)},
        gentle_{target.gentle} {}

  // The device finished `work` in `time`. If it `ran_dry`, it may have finished long before we looked.
  void record(double work, Seconds time, bool ran_dry) {
    constexpr double kFade = 0.6;
    work_ = work_ * kFade + work;
    time_ = time_ * kFade + std::max<Seconds>(time, Seconds{1e-6});
    if (ran_dry) patience_ = kLeastPatience;
  }

  // A job calls these as it goes, and they time the device for record(). Time across a pause says nothing of it.
  void note_slice_begun() { was_paused_ = was_paused_ || since_slice_.elapsed() > Seconds{50e-3}; }
  void note_slice_ended() { since_slice_.restart(); }
  void note_queue_empty() { since_finished_.restart(); }

  // If the device has only a share of the time, this also sleeps once the queue is empty.
  void note_finished(double work, bool ran_dry) {
    if (work == 0) return;
    const Seconds time = awake_part_of(since_finished_.elapsed());
    since_finished_.restart();
    if (std::exchange(was_paused_, false)) return;
    record(work, time, ran_dry);
    busy_time_ += time;
    if (ran_dry) system::nap(rest_after(std::exchange(busy_time_, {})));
  }

  // How much work fills one launch; 0 before the first measurement.
  [[nodiscard]] double launch_size() const { return work_ == 0 ? 0 : work_ * (launch_time_ / time_); }

  // Whether to queue another launch behind `queued` work, so that the device does not run dry.
  [[nodiscard]] bool wants_more(double queued) const {
    if (queued == 0) return true;
    if (gentle_ || queued >= 1.8 * launch_size()) return false;
    return share_ == 1 || busy_time_ + time_ * (queued / work_) < share_ * kCycle;
  }

  // How long to sleep before asking whether any of the `queued` work has finished.
  Seconds next_nap(double queued) {
    const Seconds expected = work_ == 0 ? launch_time_ : time_ * (queued / work_);
    const double patience = std::exchange(patience_, std::min(2 * patience_, kMostPatience));
    return std::clamp<Seconds>(expected * patience, Seconds{50e-6}, launch_time_);
  }

  // How long to leave the device idle after it was busy for `time`.
  [[nodiscard]] Seconds rest_after(Seconds time) const {
    constexpr Seconds kLongestRest{1};  // a request to stop waits for it
    return std::min(time * (1 - share_) / share_, kLongestRest);
  }

 private:
  // While launches grow they finish far sooner than the last ones suggest, so naps begin short and double.
  static constexpr double kLeastPatience = 1.0 / 64;
  static constexpr double kMostPatience = 0.4;
  // A device with a share of the time works at full speed for that share of each cycle, and rests for the remainder.
  static constexpr Seconds kCycle{0.25};
  // A GPU draws the desktop between our launches. A CPU is shared by the system's scheduler, so launches may be longer.
  static Seconds launch_time_for(const Target& target) {
    constexpr Seconds kShortest{4e-3};
    if (target.gentle) return kShortest;
    const bool is_cpu = target.cpu || (target.device && target.device->type == DeviceType::kCpu);
    return std::clamp(target.time_share * kCycle, kShortest, Seconds{is_cpu ? 60e-3 : 20e-3});
  }

  double share_;
  Seconds launch_time_;
  bool gentle_;
  // Sums in which older measurements fade.
  double work_ = 0;
  Seconds time_{};
  double patience_ = kLeastPatience;  // the next nap, as a share of the time that the queued work should take
  Seconds busy_time_{};               // since the last rest
  Stopwatch since_slice_;
  Stopwatch since_finished_;
  bool was_paused_ = false;
};

}  // namespace burro
