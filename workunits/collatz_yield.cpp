#include "workunits/collatz_yield.h"

#include <cmath>
#include <numeric>

#include "kernels/collatz/partition.h"
#include "workunits/verify_unit.h"

namespace burro::collatz {
namespace {

constexpr double kLog2Of3 = 1.584962500721156;

// The logarithm to base 2 of 3^odd / 2^steps.
double height(std::uint64_t steps, std::uint64_t odd) {
  return static_cast<double>(odd) * kLog2Of3 - static_cast<double>(steps);
}

// The expected numbers of paths that are still up, step by step. A path falls only from the lowest count of odd steps
// that is up, so all that fall at one step have the same glide.
class Survivors {
 public:
  Survivors(unsigned steps, std::vector<double> by_odd_steps) : steps_{steps}, paths_{std::move(by_odd_steps)} {
    while (height(steps_, lowest_) < 0) ++lowest_;
  }

  [[nodiscard]] double count() const {
    return std::accumulate(paths_.begin() + static_cast<std::ptrdiff_t>(lowest_), paths_.end(), 0.0);
  }

  // Takes steps until some fall. Returns the glide of those, and their number.
  std::pair<std::uint64_t, double> next_to_fall() {
    do {
      paths_.push_back(0);
      for (std::size_t odd = paths_.size() - 1; odd > lowest_; --odd) paths_[odd] = (paths_[odd] + paths_[odd - 1]) / 2;
      paths_[lowest_] /= 2;
      if (paths_.back() < kNegligible) paths_.pop_back();
    } while (height(++steps_, lowest_) >= 0);
    paths_.resize(std::max(paths_.size(), lowest_ + 2));
    const std::size_t odd = lowest_++;
    return {steps_ + odd, paths_[odd]};
  }

  static constexpr double kNegligible = 1e-30;

 private:
  std::uint64_t steps_;
  std::size_t lowest_ = 0;
  std::vector<double> paths_;  // by their odd steps
};

}  // namespace

Yield::Yield(const BigInt& count, const BigInt& part, const BigInt& parts) : depth_{class_depth(count)} {
  const Partition& partition = Partition::at_depth(depth_);
  const CountsByOddSteps classes = partition.counts_in(partition.classes_of(part - 1, 1, parts));
  const double starts_of_class = std::ldexp(static_cast<double>(count), -static_cast<int>(depth_)) * 5 / 9;
  for (unsigned odd = 0; odd <= depth_; ++odd)
    starts_.push_back(static_cast<double>(classes.at(odd)) * starts_of_class);
}

double Yield::starts() const { return std::accumulate(starts_.begin(), starts_.end(), 0.0); }

double Yield::glides(std::uint64_t min_glide) const {
  for (Survivors up{depth_, starts_}; up.count() > Survivors::kNegligible;) {
    if (const auto [glide, fallen] = up.next_to_fall(); glide >= min_glide) return fallen + up.count();
  }
  return 0;
}

// A step leaves a path's mean value as it is. So a path that is now v times its start reaches H before it falls with
// the chance (v - landing) / (H * overshoot), where the two constants are the means by which it passes either bound.
double Yield::peaks(std::uint64_t min_rise) const {
  constexpr double kLanding = 0.74;
  constexpr double kOvershoot = 1.2;
  double sum = 0;
  for (std::size_t odd = 0; odd < starts_.size(); ++odd)
    sum += starts_[odd] * (std::exp2(height(depth_, odd)) - kLanding);
  // A peak is 3n + 1, which is twice the value after its step.
  return sum / kOvershoot * std::exp2(1 - static_cast<double>(min_rise));
}

double Yield::excess() const {
  double sum = 0;
  for (Survivors up{depth_, starts_}; up.count() > Survivors::kNegligible + 1e-12 * sum;) {
    const auto [glide, fallen] = up.next_to_fall();
    if (glide >= VerifyUnit::kLeastMinGlide)
      sum += fallen * static_cast<double>(glide - VerifyUnit::kLeastMinGlide + 1);
  }
  return sum;
}

std::uint64_t Yield::min_glide_for(double most) const {
  std::uint64_t too_low = 0;
  for (Survivors up{depth_, starts_}; up.count() > std::max(most, Survivors::kNegligible);)
    too_low = up.next_to_fall().first;
  return std::max<std::uint64_t>(too_low + 1, VerifyUnit::kLeastMinGlide);
}

std::uint64_t Yield::min_rise_for(double most) const {
  std::uint64_t rise = VerifyUnit::kLeastMinRise;
  while (peaks(rise) > most) ++rise;
  return rise;
}

}  // namespace burro::collatz
