// What a run does after a wrong answer or a shortage: it tries again a few times, with more checks or less memory.
#pragma once

#include <optional>

#include "kernels/opencl/target.h"
#include "support/errors.h"

namespace burro {

class RetryPolicy {
 public:
  // A try begins with this share of the unit done.
  void note_start(double fraction);

  // Both change the target for the next try, or throw if there is to be none. `fraction` counts only checked work.
  void prepare_retry(const WrongAnswerError& error, double fraction, Target& target);
  void prepare_retry(const ShortageError& error, double fraction, Target& target);

  static WrongAnswerError failed_at_start(const WrongAnswerError& error);

 private:
  void end_try(double fraction);

  std::optional<double> first_fraction_;
  Stopwatch since_start_;
  unsigned wrong_answers_ = 0;
  unsigned shortages_ = 0;
};

}  // namespace burro
