// The descriptor of a loss, and the list of them.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/nn/exact_math.h"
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

// The meanings are PyTorch's. A loss reads only those that its traits list.
struct LossOptions {
  float label_smoothing = 0;
  std::vector<float> weights;  // by class
  bool is_balanced = false;    // the weights are to follow from the labels
  float pos_weight = 1;
  float delta = 1;
  std::optional<float> ignored;      // the label that is left out
  uint classes_of_a_lane = 1 << 14;  // more are cut into parts; only trials lower it

  [[nodiscard]] bool weighs_classes() const { return !weights.empty() || is_balanced; }
  [[nodiscard]] bool reweights_labels() const {
    return label_smoothing != 0 || weighs_classes() || ignored.has_value();
  }
  // Whether cross-entropy with one label for each sample fetches the labels itself.
  [[nodiscard]] bool fetches_labels(const Shape& output) const {
    return !reweights_labels() && output.size() <= classes_of_a_lane;
  }
};

struct LossInputs {
  Tensor outputs;
  Shape output;
  Tensor targets;  // a batch; but if the loss fetches its labels, those of all samples
  Shape target;
  Tensor order;
  LossOptions options;
  bool may_overwrite_outputs = false;  // with their gradient
};

// The slots of the status.
inline constexpr Tensor kScores{.buffer = kStatusBuffer};

// Adds the parts of the samples' scores in their order, into the launch's slot.
inline void add_score_reduction(PassBuilder& pass, const Tensor& sums, uint parts, uint size) {
  const SplitKReduce reduce{.parts = parts,
                            .part_stride = size,
                            .into_slot = 1,
                            .row_length = divisor(1),
                            .epilogue = {.action = kRelu, .slope = 1}};
  pass.add("reduce_parts", reduce, {sums, kNoTensor}, {kScores}, size, parts);
}

// So many lanes share the values of a sample.
inline uint score_groups(const Shape& target) {
  constexpr uint kRowsInGroup = 16;
  constexpr uint kMostGroups = 1024;
  return std::min(divide_up(static_cast<uint>(target.size()), kRowsInGroup), kMostGroups);
}

inline float psnr_of(double mean_squared_error) {
  constexpr float kLeastError = 1e-12F;  // 120 dB
  constexpr float kDecibels = -4.34294482F;
  return times(logarithm(std::max(to_metric(mean_squared_error), kLeastError)), kDecibels);
}

struct LossTraits {
  std::string_view name;
  std::string_view alias;  // without any "_", "-" or space
  bool takes_labels = false;
  bool compares_images = false;
  bool takes_probabilities = false;      // as targets, and so the outputs are logits
  std::array<std::string_view, 3> keys;  // of its options
};

class Loss {
 public:
  explicit Loss(LossTraits own_traits) : traits{own_traits} {}
  virtual ~Loss() = default;

  // Puts each sample's scores into the launch's slot of the status. Gives the gradient of the batch's mean loss.
  virtual Tensor add_ops(PassBuilder& pass, const LossInputs& inputs) const = 0;
  [[nodiscard]] virtual Metrics metrics(const ScoreSums& sums, uint samples, const Shape& target,
                                        const LossOptions& options) const = 0;

  const LossTraits traits;
};

// Each is defined in the file of its name.
const Loss& cross_entropy_loss();
std::vector<const Loss*> distance_losses();
std::vector<const Loss*> pointwise_losses();

// The first is the default.
inline std::vector<const Loss*> losses() {
  std::vector<const Loss*> all = distance_losses();
  all.insert(all.begin(), &cross_entropy_loss());
  for (const Loss* loss : pointwise_losses()) all.push_back(loss);
  return all;
}

}  // namespace burro::nn
