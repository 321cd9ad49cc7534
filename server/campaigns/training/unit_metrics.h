// The metric by which a sweep ranks its runs.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro::server {

// Such a measure is of a run's model, and not of each epoch.
inline bool is_class_score(std::string_view measure) {
  return measure.ends_with("f1") || measure.ends_with("auc") || measure.ends_with("dice") || measure.ends_with("iou");
}

// The metrics that a unit's epochs will have, and what their meanings rest on.
class UnitMetrics {
 public:
  explicit UnitMetrics(const TrainUnit& unit);

  // The most telling comes first.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // Refuses if the measure means something else in the two units, or is of other samples.
  void require_like(const UnitMetrics& other, const std::string& measure, Edition edition) const;

 private:
  [[nodiscard]] Json basis_of(const std::string& measure) const;

  std::vector<std::string> names_;
  std::string canonical_;
  std::vector<float> test_noise_;  // the deviations of a denoiser's
};

}  // namespace burro::server
