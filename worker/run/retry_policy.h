// What a run does after a wrong answer or a shortage: it tries again a few times, with more checks or less memory.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/device/target.h"
#include "support/awake_clock.h"
#include "support/errors.h"
#include "support/log.h"

namespace burro {

class RetryPolicy {
 public:
  // A try begins with this share of the unit done. Returns the clock of that try, which the caller keeps running.
  AwakeClock& note_start(double fraction) {
    first_fraction_ = fraction;
    return since_start_ = {};
  }

  // Both change the target for the next try, or throw if there is to be none. `fraction` counts only checked work.
  void prepare_retry(const WrongAnswerError& error, double fraction, Target& target) {
    end_try(fraction);
    if (++wrong_answers_ == kMostInARow) {
      throw WrongAnswerError{fmt::format("{}. That is {} wrong answers in a row, so it gets no more work. {}",
                                         error.what(), kMostInARow, kAdviceOnWrongAnswers)};
    }
    log::warning(
        "{}. Going back to the last checked state{}", error.what(),
        target.double_check ? "" : ", and doing all work twice from there. Before it, only samples were checked");
    target.double_check = true;
  }

  void prepare_retry(const ShortageError& error, double fraction, Target& target) {
    constexpr std::size_t kSmallestGroup = 16;
    end_try(fraction);
    if (shortages_++ == kMostInARow) {
      throw DeviceError{fmt::format(
          "{}. Asking for less did not help. Close other programs that use {}; `burro memtest` shows what it can hold",
          error.what(), target.device->name)};
    }
    log::warning("{}. Trying again with smaller buffers and launches", error.what());
    target.shortages = std::min(target.shortages + 1, Target::kMostShortages);
    // Smaller work-groups need other builds, so they are the second resort.
    std::size_t& group = target.device->max_group_size;
    if (target.shortages > 1) group = std::min(group, std::max(std::min<std::size_t>(group, 256) / 4, kSmallestGroup));
  }

  static WrongAnswerError failed_at_start(const WrongAnswerError& error) {
    return WrongAnswerError{fmt::format("{}. That was its test before the start, so it gets no work. {}", error.what(),
                                        kAdviceOnWrongAnswers)};
  }

 private:
  static constexpr unsigned kMostInARow = 3;
  static constexpr std::string_view kAdviceOnWrongAnswers =
      "Undo any overclock, check the cooling and update the driver; `burro selftest` and `burro memtest` tell whether "
      "that helped";

  // Only real progress ends a row: a device that fails as soon as it is warm gets a little way each time.
  void end_try(double fraction) {
    const double gained = fraction - first_fraction_.value_or(fraction);
    if (gained >= 0.05 || (gained > 0 && since_start_.elapsed() >= std::chrono::minutes{1})) {
      wrong_answers_ = shortages_ = 0;
    }
    first_fraction_.reset();
  }

  std::optional<double> first_fraction_;
  AwakeClock since_start_;
  unsigned wrong_answers_ = 0;
  unsigned shortages_ = 0;
};

}  // namespace burro
