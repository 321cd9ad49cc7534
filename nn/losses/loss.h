// The descriptor of a loss, and the list of them.
#pragma once

#include <array>
#include <optional>

#include "nn/graph/pass_builder.h"

namespace burro::nn {

// The rows of the samples' scores, each added in double, sample by sample.
using ScoreSums = std::array<double, kScoreRows>;

struct Metrics {
  float loss = 0;
  std::optional<float> accuracy;
  std::optional<float> psnr;  // in dB, for a peak of 1
};

// A mean as a result holds it, which is never subnormal.
inline float to_metric(double mean) { return mean < 0x1p-100 && mean > -0x1p-100 ? 0 : static_cast<float>(mean); }

struct LossInputs {
  BufferId outputs = 0;
  Shape output;
  BufferId targets = 0;  // a batch; but with one label for each sample, the labels of all that `order` names
  Shape target;
  BufferId order = 0;
};

// Adds the parts of the samples' scores in their order, into the launch's slot.
inline void add_score_fold(PassBuilder& pass, BufferId sums, uint parts, uint size) {
  const Fold fold{.parts = parts,
                  .part_stride = size,
                  .into_slot = 1,
                  .row_length = divisor(1),
                  .finish = {.action = kRectify, .slope = 1}};
  pass.add({"fold", fold, {sums, sums, kStatusBuffer}, size, parts});
}

struct LossTraits {
  std::string_view name;
  std::string_view alias;  // without any "_", "-" or space
  bool takes_labels = false;
  bool compares_images = false;
};

class Loss {
 public:
  explicit Loss(LossTraits own_traits) : traits{own_traits} {}
  virtual ~Loss() = default;

  // Puts each sample's scores into the launch's slot of the status. Gives the gradient of the batch's mean loss.
  virtual BufferId add_ops(PassBuilder& pass, const LossInputs& inputs) const = 0;
  [[nodiscard]] virtual Metrics metrics(const ScoreSums& sums, uint samples, const Shape& target) const = 0;

  const LossTraits traits;
};

// Each is defined in the file of its name.
const Loss& cross_entropy_loss();
std::vector<const Loss*> distance_losses();

// The first is the default.
inline std::vector<const Loss*> losses() {
  std::vector<const Loss*> all = distance_losses();
  all.insert(all.begin(), &cross_entropy_loss());
  return all;
}

}  // namespace burro::nn
