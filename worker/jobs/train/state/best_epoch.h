// Follows the held-out loss, for a unit that keeps its best model or ends when its patience runs out.
#pragma once

#include <cstdint>

namespace burro::train {

class BestEpoch {
 public:
  // With a patience of 0 it never runs out.
  explicit BestEpoch(std::uint64_t patience) : patience_{patience} {}

  // Takes the next epoch's loss, as the result holds it. True if it is the lowest so far.
  bool add(double loss) {
    if (++epochs_ > 1 && loss >= lowest_) return false;
    lowest_ = loss;
    number_ = epochs_;
    return true;
  }

  // From 1, or 0 before the first epoch's end.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] bool is_out_of_patience() const { return patience_ != 0 && epochs_ - number_ >= patience_; }

 private:
  std::uint64_t patience_;
  std::uint64_t epochs_ = 0;
  std::uint64_t number_ = 0;
  double lowest_ = 0;
};

}  // namespace burro::train
