// F1, IoU and AUC, as scikit-learn defines them. Sums of whole numbers are exact, so every machine gets the same bits.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace burro {

inline double share_or_zero(double part, double whole) { return whole == 0 ? 0 : part / whole; }

struct ClassTally {
  double hits = 0;
  double known = 0;    // rows that are of the class
  double guessed = 0;  // rows that were taken for it

  [[nodiscard]] double f1() const { return share_or_zero(2 * hits, known + guessed); }
  [[nodiscard]] double iou() const { return share_or_zero(hits, known + guessed - hits); }
};

// The chance that a true case is ranked above a false one. A tie counts half. NaN if either kind is absent.
inline double area_under_curve(std::vector<std::pair<float, bool>> cases) {
  std::sort(cases.begin(), cases.end());
  double pairs_in_order = 0;
  double falses = 0;
  for (auto first = cases.begin(); first != cases.end();) {
    const auto first_true = std::lower_bound(first, cases.end(), std::pair{first->first, true});
    const auto end = std::upper_bound(first, cases.end(), std::pair{first->first, true});
    const auto tied_falses = static_cast<double>(first_true - first);
    pairs_in_order += static_cast<double>(end - first_true) * (falses + tied_falses / 2);
    falses += tied_falses;
    first = end;
  }
  const double pairs = falses * (static_cast<double>(cases.size()) - falses);
  return pairs == 0 ? NAN : pairs_in_order / pairs;
}

}  // namespace burro
